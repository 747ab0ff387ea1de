// The tests append this to a page. It acts as a reader would, and replaces the page with a note of what they see.

/** @type {(selector: string) => HTMLElement[]} */
const visible = (selector) =>
    [...document.querySelectorAll(selector)]
        .filter((it) => it instanceof HTMLElement)
        .filter((it) => it.checkVisibility());

/** @type {(selector: string, text: string) => HTMLElement | undefined} */
const withText = (selector, text) => visible(selector).find((it) => it.textContent?.includes(text));

/** @type {string[]} */
const notes = [];

/** @type {(label: string, selector: string) => void} */
const note = (label, selector) => {
    const texts = visible(selector).map((it) => it.ariaLabel ?? it.innerText.replace(/\s+/g, " "));
    notes.push(`${label}: ${texts.join(" | ")}`.trim());
};

/** @type {(...keys: string[]) => void} */
const press = (...keys) => {
    for (const key of keys) {
        document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }
};

/** @type {(text: string) => void} */
const search = (text) => {
    press("/");
    if (document.activeElement instanceof HTMLInputElement) {
        document.activeElement.value = text;
        document.activeElement.dispatchEvent(new Event("input"));
    }
};

function explore() {
    note("frames", ".frame");
    note("rows", "#rows tr");
    withText("th button", "Own")?.click();
    note("by own time", "#rows tr:first-child");

    withText(".frame", "Load")?.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
    note("tooltip", "#tooltip");
    withText(".frame", "Load")?.click();
    note("zoomed", ".frame:not(.quiet)");
    withText("button", "Zoom out")?.click();

    visible("#flame")[0]?.focus();
    press("ArrowDown", "ArrowDown", "ArrowRight", "Enter");
    note("by keys", ".frame:not(.quiet)");
    press("Escape");

    search("PARSE");
    note("found", ".match, #matches, #rows .name");
    withText("#rows button", "Parse")?.click();
    note("picked", "#selected");
    search("nothing like it");
    note("not found", ".match, #rows tr, #no-rows");

    const background = () => getComputedStyle(document.body).backgroundColor;
    const before = background();
    visible("#theme")[0]?.click();
    notes.push(`theme changes: ${background() !== before}`);
}

note("heading", "h1, #facts, .notice, #empty h2");
if (visible("#flame").length > 0) {
    explore();
}
notes.push(`title: ${document.title}`, `elements from names: ${document.querySelectorAll("img").length}`);
document.documentElement.textContent = `\n${notes.join("\n")}\n`;

export {};
