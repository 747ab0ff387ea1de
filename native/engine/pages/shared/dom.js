/**
 * The page's element with that id.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function byId(id, kind) {
    const element = document.getElementById(id);
    if (!(element instanceof kind)) {
        throw new Error(`The page has no ${kind.name} with the id ${id}.`);
    }
    return element;
}

/**
 * A new element. Strings become text nodes, so no name is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
    const element = document.createElement(tag);
    element.className = className;
    element.append(...children);
    return element;
}

/**
 * What Weft has put into the page.
 * @returns {unknown}
 */
export function pageData() {
    return JSON.parse(byId("data", HTMLScriptElement).text);
}
