import { pageData } from "../shared/dom.js";

/**
 * Times are in milliseconds.
 * @typedef {{ name: string, isAsync: boolean, calls: number, total: number, own: number, longest: number }} Method
 * @typedef {{ program: string, duration: number, threads: number, calls: number, unfinished: number }} Facts
 * @typedef {{ isResumed: boolean, calls: number, elapsed: number, own: number, width: number }} Measures
 * @typedef {Measures & { parent: number, method: number | null }} StoredFrame
 * @typedef {{ timeline: Facts & { methods: Method[] }, frames: StoredFrame[], isCut: boolean }} Stored
 */

/**
 * All calls of a method by one chain of callers. The root has neither a method nor a parent.
 * @typedef {Measures & { method: Method | undefined, parent: Frame | undefined, children: Frame[] }} Frame
 */

export function loadTimeline() {
    const { timeline, frames: stored, isCut } = /** @type {Stored} */ (pageData());
    /** @type {Frame[]} The widest first. */
    const frames = [];
    for (const it of stored) {
        const parent = frames[it.parent];
        const frame = { ...it, parent, method: timeline.methods[it.method ?? -1], children: [] };
        parent?.children.push(frame);
        frames.push(frame);
    }
    return { timeline, frames, isCut };
}

/**
 * From the root to the frame.
 * @param {Frame} frame
 * @returns {Frame[]}
 */
export function pathTo(frame) {
    return frame.parent ? [...pathTo(frame.parent), frame] : [frame];
}

/**
 * Whether the frame is noticeably wider than its own calls took, to have room for its callees.
 * @param {Frame} frame
 */
export function hasOverlap(frame) {
    return frame.width > frame.elapsed * 1.01;
}

/**
 * How much of the frame's width lies in calls of these methods.
 * @param {Frame} frame
 * @param {Set<Method>} methods
 * @returns {number}
 */
export function widthOf(frame, methods) {
    if (frame.method && methods.has(frame.method)) {
        return frame.width;
    }
    return frame.children.reduce((sum, child) => sum + widthOf(child, methods), 0);
}
