export const THEMES = { system: "System theme", light: "Light theme", dark: "Dark theme" };

export const currentTheme = () => localStorage.getItem("intently.theme") ?? "system";

export function setTheme(theme) {
  localStorage.setItem("intently.theme", theme);
  document.documentElement.dataset.theme = theme;
}
