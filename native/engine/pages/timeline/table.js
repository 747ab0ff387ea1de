import { byId, make } from "../shared/dom.js";
import { formatCount, formatShare, formatTime, splitName } from "./format.js";

/** @import { Method } from "./model.js" */
/** @typedef {"total" | "own" | "calls" | "longest"} Column */

const ROWS_AT_A_TIME = 50;

/** @type {[Column, string][]} */
const COLUMNS = [
    ["total", "Total"],
    ["own", "Own"],
    ["calls", "Calls"],
    ["longest", "Longest"],
];

export class MethodTable {
    #more = byId("more", HTMLButtonElement);
    /** @type {Map<Column, HTMLTableCellElement>} */
    #headings = new Map();
    /** @type {Column} */
    #order = "total";
    #shown = ROWS_AT_A_TIME;
    #methods;
    #onPick;
    /** What a full bar stands for. */
    #most;

    /**
     * @param {Method[]} methods
     * @param {(method: Method) => void} onPick
     */
    constructor(methods, onPick) {
        this.#methods = methods;
        this.#onPick = onPick;
        /** @type {(column: Column) => number} */
        const most = (column) => methods.reduce((found, method) => Math.max(found, method[column]), 0);
        this.#most = { total: most("total"), own: most("own") };
        for (const [column, title] of COLUMNS) {
            const button = make("button", "plain", title);
            button.addEventListener("click", () => {
                this.#order = column;
                this.#draw();
            });
            this.#headings.set(column, make("th", column in this.#most ? "share" : "", button));
        }
        byId("headings", HTMLTableRowElement).append(make("th", "name", "Method"), ...this.#headings.values());
        this.#more.addEventListener("click", () => {
            this.#shown *= 4;
            this.#draw();
        });
        this.#draw();
    }

    /** @param {Method[]} methods */
    list(methods) {
        this.#methods = methods;
        this.#shown = ROWS_AT_A_TIME;
        this.#draw();
    }

    #draw() {
        const sorted = this.#methods.toSorted((a, b) => b[this.#order] - a[this.#order]);
        const rows = document.createDocumentFragment();
        for (const method of sorted.slice(0, this.#shown)) {
            rows.append(this.#row(method));
        }
        byId("rows", HTMLTableSectionElement).replaceChildren(rows);
        for (const [column, heading] of this.#headings) {
            heading.ariaSort = column === this.#order ? "descending" : null;
        }
        byId("no-rows", HTMLParagraphElement).hidden = sorted.length > 0;
        this.#more.hidden = sorted.length <= this.#shown;
        this.#more.textContent = `Show more of the ${formatCount(sorted.length)} methods`;
    }

    /** @param {Method} method */
    #row(method) {
        const { namespace, type, member } = splitName(method.name);
        const name = make("button", "plain", make("span", "muted", namespace), type + member);
        name.addEventListener("click", () => this.#onPick(method));
        /** @type {(column: "total" | "own") => HTMLElement} */
        const withBar = (column) => {
            const cell = make("td", "share", formatTime(method[column]));
            cell.style.setProperty("--share", formatShare(method[column], this.#most[column]));
            return cell;
        };
        return make(
            "tr",
            "",
            make("td", "name", name, method.isAsync ? make("span", "badge", "async") : ""),
            withBar("total"),
            withBar("own"),
            make("td", "", formatCount(method.calls)),
            make("td", "", formatTime(method.longest)),
        );
    }
}
