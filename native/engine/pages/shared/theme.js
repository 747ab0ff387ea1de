/**
 * The page follows the system's theme until the button is pressed.
 * @param {HTMLButtonElement} button
 */
export function switchThemeWith(button) {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const isDark = () => (root.style.colorScheme ? root.style.colorScheme === "dark" : system.matches);
    const label = () => {
        button.textContent = isDark() ? "Light theme" : "Dark theme";
    };
    button.addEventListener("click", () => {
        root.style.colorScheme = isDark() ? "light" : "dark";
        label();
    });
    system.addEventListener("change", label);
    label();
}
