import { byId, make } from "../shared/dom.js";
import { formatTime, splitName, titleOf } from "./format.js";
import { hasOverlap, pathTo } from "./model.js";
import { Tooltip } from "./tooltip.js";

/** @import { Frame, Method } from "./model.js" */

/** In pixels. A thinner frame appears once the graph is zoomed in. */
const THINNEST_FRAME = 1.5;
const THINNEST_LABEL = 32;

/** About how many pixels a character of a label takes. */
const CHARACTER_WIDTH = 6.5;

/** The methods of one type share one of these. None is near the yellow of a match. */
const HUES = [25, 50, 135, 165, 200, 235, 265, 300, 340];

export class FlameGraph {
    #element = byId("flame", HTMLDivElement);
    #reset = byId("reset", HTMLButtonElement);
    #tooltip;
    #root;
    /** The frame that fills the width. */
    #zoomed;
    /** Where the keyboard is. */
    #selected;
    /** @type {Set<Method> | undefined} */
    #matches;
    /** @type {Map<EventTarget | null, Frame>} */
    #drawn = new Map();
    /** @type {Map<string, number>} */
    #hues = new Map();

    /** @param {Frame} root */
    constructor(root) {
        this.#root = this.#zoomed = this.#selected = root;
        this.#tooltip = new Tooltip(root);
        const element = this.#element;
        element.addEventListener("click", (event) => this.zoomTo(this.#frameAt(event) ?? this.#zoomed));
        element.addEventListener("keydown", (event) => this.#onKey(event));
        element.addEventListener("pointermove", (event) => {
            const frame = this.#frameAt(event);
            frame ? this.#tooltip.show(frame, event.clientX, event.clientY) : this.#tooltip.hide();
        });
        for (const type of ["pointerleave", "blur"]) {
            element.addEventListener(type, () => this.#tooltip.hide());
        }
        this.#reset.addEventListener("click", () => this.zoomTo(root));
        addEventListener("resize", () => this.#draw());
        this.#draw();
    }

    /** @param {Frame} frame */
    zoomTo(frame) {
        this.#zoomed = this.#selected = frame;
        this.#tooltip.hide();
        this.#draw();
    }

    /**
     * Zooms to the frame, and brings the page and the keyboard there.
     * @param {Frame} frame
     */
    reveal(frame) {
        this.zoomTo(frame);
        this.#element.focus();
        this.#scrollToSelected();
    }

    /** @param {Set<Method> | undefined} methods */
    highlight(methods) {
        this.#matches = methods;
        this.#draw();
    }

    /** @param {Event} event */
    #frameAt(event) {
        return event.target instanceof Element ? this.#drawn.get(event.target.closest(".frame")) : undefined;
    }

    /** @param {KeyboardEvent} event */
    #onKey(event) {
        const selected = this.#selected;
        const siblings = selected.parent?.children ?? [];
        const place = siblings.indexOf(selected);
        /** @type {Record<string, () => void>} */
        const actions = {
            ArrowUp: () => this.#select(selected.parent),
            ArrowDown: () => this.#select(selected.children[0]),
            ArrowLeft: () => this.#select(siblings[place - 1]),
            ArrowRight: () => this.#select(siblings[place + 1]),
            Enter: () => this.zoomTo(selected),
            Escape: () => this.zoomTo(this.#root),
        };
        const action = actions[event.key];
        if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            action();
        }
    }

    /** @param {Frame | undefined} frame */
    #select(frame = this.#selected) {
        this.#selected = frame;
        if (!pathTo(frame).includes(this.#zoomed)) {
            this.#zoomed = frame;
        }
        this.#draw();
        const { left, bottom } = this.#scrollToSelected().getBoundingClientRect();
        this.#tooltip.show(frame, left, bottom);
    }

    #scrollToSelected() {
        const element = byId("selected", HTMLDivElement);
        element.scrollIntoView({ block: "nearest" });
        return element;
    }

    #draw() {
        const [callers, selection] = [pathTo(this.#zoomed).slice(0, -1), new Set(pathTo(this.#selected))];
        const [pixels, whole] = [this.#element.clientWidth, this.#zoomed.width || 1];
        const boxes = document.createDocumentFragment();
        let rows = 0;
        /** @type {(frame: Frame, depth: number, left: number, share: number) => void} */
        const add = (frame, depth, left, share) => {
            const box = this.#box(frame, depth < callers.length, share * pixels);
            box.style.setProperty("--depth", `${depth}`);
            box.ariaLevel = `${depth + 1}`;
            Object.assign(box.style, { left: `${100 * left}%`, width: `${100 * share}%` });
            boxes.append(box);
            this.#drawn.set(box, frame);
            rows = Math.max(rows, depth + 1);
            let start = left;
            for (const child of depth < callers.length ? [] : frame.children) {
                if ((child.width / whole) * pixels >= THINNEST_FRAME || selection.has(child)) {
                    add(child, depth + 1, start, child.width / whole);
                }
                start += child.width / whole;
            }
        };

        this.#drawn.clear();
        for (const [depth, frame] of [...callers, this.#zoomed].entries()) {
            add(frame, depth, 0, 1);
        }
        this.#element.replaceChildren(boxes);
        this.#element.style.setProperty("--rows", `${rows}`);
        this.#element.setAttribute("aria-activedescendant", "selected");
        this.#reset.disabled = this.#zoomed === this.#root;
    }

    /**
     * @param {Frame} frame
     * @param {boolean} isAboveZoom
     * @param {number} pixels
     */
    #box(frame, isAboveZoom, pixels) {
        const { method } = frame;
        const { namespace, type, member } = splitName(method?.name ?? titleOf(frame));
        const time = formatTime(method ? frame.elapsed : frame.width);
        const box = make("div", "frame");
        if (pixels >= THINNEST_LABEL) {
            const fits = (type + member).length * CHARACTER_WIDTH < pixels;
            const name = fits || !/^\.[^.]/.test(member) ? type + member : member.slice(1);
            const times = method && hasOverlap(frame) ? `${time}, callees ${formatTime(frame.width)}` : time;
            box.append(frame.isResumed ? `${name} (resumed)` : name, make("span", "frame-time", times));
        }
        const isMatch = method !== undefined && this.#matches?.has(method) === true;
        box.classList.toggle("match", isMatch);
        box.classList.toggle("quiet", !isMatch && (isAboveZoom || !method || this.#matches !== undefined));
        box.classList.toggle("async", method?.isAsync === true);
        box.style.setProperty("--hue", `${this.#hueOf(namespace + type)}`);
        box.role = "treeitem";
        box.ariaLabel = `${titleOf(frame)}, ${time}`;
        box.ariaSelected = `${frame === this.#selected}`;
        if (frame === this.#selected) {
            box.id = "selected";
        }
        return box;
    }

    /**
     * Types get their hues in the order in which they are first drawn, so that neighbours differ.
     * @param {string} type
     */
    #hueOf(type) {
        const hue = this.#hues.get(type) ?? HUES[(this.#hues.size * 4) % HUES.length] ?? 0;
        this.#hues.set(type, hue);
        return hue;
    }
}
