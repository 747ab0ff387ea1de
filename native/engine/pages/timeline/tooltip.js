import { byId, make } from "../shared/dom.js";
import { formatCount, formatShare, formatTime, titleOf } from "./format.js";
import { hasOverlap } from "./model.js";

/** @import { Frame } from "./model.js" */

/** In pixels, from the pointer and from the window's edge. */
const TOOLTIP_GAP = 14;

export class Tooltip {
    #element = byId("tooltip", HTMLDivElement);
    #whole;

    /** @param {Frame} root */
    constructor(root) {
        this.#whole = root.width;
    }

    /**
     * @param {Frame} frame
     * @param {number} x
     * @param {number} y
     */
    show(frame, x, y) {
        const element = this.#element;
        element.replaceChildren(make("strong", "", titleOf(frame)), ...this.#describe(frame));
        element.hidden = false;
        const { clientWidth, clientHeight } = document.documentElement;
        const left = Math.min(x + TOOLTIP_GAP, clientWidth - element.offsetWidth - TOOLTIP_GAP);
        const fitsBelow = y + element.offsetHeight + 2 * TOOLTIP_GAP < clientHeight;
        element.style.left = `${Math.max(left, 0)}px`;
        element.style.top = `${Math.max(fitsBelow ? y + TOOLTIP_GAP : y - TOOLTIP_GAP - element.offsetHeight, 0)}px`;
    }

    hide() {
        this.#element.hidden = true;
    }

    /** @param {Frame} frame */
    #describe(frame) {
        /** @type {(label: string, value: string) => HTMLElement} */
        const measure = (label, value) => make("div", "measure", make("span", "muted", label), value);
        if (!frame.method) {
            return [measure("Summed over threads and tasks", formatTime(frame.width))];
        }
        const lines = [
            measure("Total", formatTime(frame.elapsed)),
            measure("Own", formatTime(frame.own)),
            measure(frame.isResumed ? "Steps" : "Calls", formatCount(frame.calls)),
            measure("Of the graph", formatShare(frame.width, this.#whole)),
        ];
        if (frame.isResumed) {
            lines.push(make("p", "muted", "Calls from several callers were waiting, and any may have gone on here."));
        } else if (hasOverlap(frame)) {
            lines.push(
                make("p", "muted", `Its callees overlap or outlast it, and add up to ${formatTime(frame.width)}.`),
            );
        }
        return lines;
    }
}
