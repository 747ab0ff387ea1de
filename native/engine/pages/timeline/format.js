/** @import { Frame } from "./model.js" */

/** @param {number} milliseconds */
export function formatTime(milliseconds) {
    /** @type {(value: number, unit: string) => string} */
    const withUnit = (value, unit) =>
        `${value < 99.95 ? value.toFixed(value < 9.995 ? 2 : 1) : formatCount(Math.round(value))} ${unit}`;
    if (milliseconds === 0) {
        return "0 µs";
    }
    if (milliseconds >= 999.5) {
        return withUnit(milliseconds / 1000, "s");
    }
    return milliseconds >= 0.9995 ? withUnit(milliseconds, "ms") : withUnit(milliseconds * 1000, "µs");
}

/** @param {number} count */
export function formatCount(count) {
    return count.toLocaleString("en-US");
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/**
 * Splits `Shop.Cart.Add` into `Shop.`, `Cart` and `.Add`. A lambda stays with its method.
 * @param {string} name
 */
export function splitName(name) {
    const member = /\.\.?[^.]+(\.lambda\d+)*$/.exec(name)?.[0] ?? "";
    const owner = name.slice(0, name.length - member.length);
    const start = owner.lastIndexOf(".") + 1;
    return { namespace: owner.slice(0, start), type: owner.slice(start), member };
}

/** @param {Frame} frame */
export function titleOf({ method, isResumed }) {
    return `${method?.name ?? "All calls"}${isResumed ? " (resumed)" : ""}`;
}
