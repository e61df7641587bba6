// The bar at the top of the page: its sections and its theme.

import { button, html, onWidth } from "./dom.js";

const THEME_KEY = "gapscope-theme";

/**
 * A viewer may deny a page its storage. The theme then lasts until the page is closed.
 * @param {(storage: Storage) => string | null | void} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** The theme follows the system's until the reader chooses the other. */
function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systems = () => (system.matches ? "dark" : "light");
  const root = document.documentElement;
  const apply = (/** @type {string} */ theme) => {
    root.dataset.theme = theme;
    toggle.textContent = theme === "dark" ? "Light" : "Dark";
    for (const canvas of document.querySelectorAll("canvas")) {
      canvas.dispatchEvent(new Event("themechange"));
    }
  };
  const flip = () => {
    const theme = root.dataset.theme === "dark" ? "light" : "dark";
    withStorage((storage) =>
      theme === systems() ? storage.removeItem(THEME_KEY) : storage.setItem(THEME_KEY, theme),
    );
    apply(theme);
  };
  const follow = () => apply(withStorage((storage) => storage.getItem(THEME_KEY)) || systems());
  const toggle = button("", flip, { title: "Change the theme" });
  system.addEventListener("change", follow);
  follow();
  return toggle;
}

/**
 * Where the links do not fit in the bar, they fold into a menu.
 * @param {HTMLElement} content
 * @param {string | null} subject
 */
export function topBar(content, subject) {
  const links = [...content.querySelectorAll("section > h2")].map((heading) =>
    html("a", { href: `#${heading.parentElement?.id}` }, heading.textContent),
  );
  const nav = html("nav", {}, ...links);
  const setOpen = (/** @type {boolean} */ open) => menu.setAttribute("aria-expanded", String(open));
  const menu = button("Sections", () => setOpen(menu.ariaExpanded !== "true"), "menu");
  setOpen(false);
  document.addEventListener("click", ({ target }) => target === menu || setOpen(false));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && setOpen(false));
  const brand = html("a", { class: "brand", href: "#verdict" }, "gapscope");
  const name = html("span", { class: "subject", title: subject ?? "" }, subject);
  const bar = html("header", "top", html("div", {}, brand, name, menu, nav, themeSwitch()));
  onWidth(bar, () => {
    bar.classList.remove("folded");
    bar.classList.toggle("folded", nav.scrollWidth > nav.clientWidth);
  });
  return bar;
}
