import { byId, make } from "../shared/dom.js";
import { switchThemeWith } from "../shared/theme.js";
import { FlameGraph } from "./flame.js";
import { formatCount, formatShare, formatTime } from "./format.js";
import { loadTimeline, widthOf } from "./model.js";
import { MethodTable } from "./table.js";

/** @import { Facts, Frame, Method } from "./model.js" */

/** @param {Facts & { methods: Method[] }} timeline */
function showFacts({ program, duration, threads, calls, unfinished, methods }) {
    if (program) {
        document.title = `${program} · ${document.title}`;
        byId("program", HTMLHeadingElement).textContent = program;
    }
    const facts = {
        Duration: formatTime(duration),
        Calls: formatCount(calls),
        Methods: formatCount(methods.length),
        Threads: formatCount(threads),
    };
    for (const [label, value] of Object.entries(facts)) {
        byId("facts", HTMLDListElement).append(make("div", "", make("dt", "muted", label), make("dd", "", value)));
    }
    const notice = byId("unfinished", HTMLParagraphElement);
    const count = unfinished === 1 ? "1 call" : `${formatCount(unfinished)} calls`;
    notice.textContent = `The timeline ends with ${count} under way. Each counts until the last event.`;
    notice.hidden = unfinished === 0;
}

/**
 * @param {Method[]} methods
 * @param {Frame} root
 * @param {Frame[]} frames The widest first.
 */
function showCalls(methods, root, frames) {
    const flame = new FlameGraph(root);
    const status = byId("matches", HTMLOutputElement);
    const table = new MethodTable(methods, (method) => {
        const widest = frames.find((frame) => frame.method === method);
        flame.reveal(widest ?? root);
        if (!widest) {
            status.value = "That method's frames are too thin or too deep to show";
        }
    });

    const search = byId("search", HTMLInputElement);
    search.addEventListener("input", () => {
        const wanted = search.value.trim().toLowerCase();
        const found = new Set(methods.filter((method) => method.name.toLowerCase().includes(wanted)));
        flame.highlight(wanted ? found : undefined);
        table.list([...found]);
        const count = found.size === 1 ? "1 method" : `${formatCount(found.size)} methods`;
        status.value = wanted ? `${count}, ${formatShare(widthOf(root, found), root.width)} of the graph` : "";
    });
    addEventListener("keydown", (event) => {
        if (event.key === "/" && event.target !== search) {
            event.preventDefault();
            search.focus();
            search.select();
        }
    });
}

function start() {
    const { timeline, frames, isCut } = loadTimeline();
    const [root] = frames;
    switchThemeWith(byId("theme", HTMLButtonElement));
    showFacts(timeline);
    byId("cut", HTMLSpanElement).hidden = !isCut;
    byId(timeline.calls > 0 ? "content" : "empty", HTMLElement).hidden = false;
    if (root && timeline.calls > 0) {
        showCalls(timeline.methods, root, frames);
    }
}

start();
