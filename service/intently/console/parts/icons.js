import { svg } from "../lib/dom.js";

// Strokes on a grid of 20.
const PATHS = {
  query: "M5 3.5h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H9.5L6 16.5v-3H5a2 2 0 0 1-2-2v-6a2 2 0 0 1 2-2z",
  classes: "M3.5 3.5h5v5h-5zM11.5 3.5h5v5h-5zM3.5 11.5h5v5h-5zM11.5 11.5h5v5h-5z",
  examples: "M3.5 5h13M3.5 10h13M3.5 15h8",
  transfer: "M6.5 16V4M3.5 7l3-3 3 3M13.5 4v12M10.5 13l3 3 3-3",
  evaluate: "M3.5 3.5v13h13M7.5 13v-3M11.5 13V5.5M15.5 13V8",
  conflicts: "M10 3l7.5 13h-15zM10 8.5v3M10 13.7v.1",
  review: "M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4",
  queries:
    "M3 7a3 3 0 1 0 6 0 3 3 0 1 0-6 0M12 6a2 2 0 1 0 4 0 2 2 0 1 0-4 0M8 14a3 3 0 1 0 6 0 3 3 0 1 0-6 0",
  label: "M3.5 3.5h6l7 7-6 6-7-7zM7 7v.1",
  traffic: "M3 14l4-5 3.5 3L17 4.5M3 17h14",
  history: "M3.5 10a6.5 6.5 0 1 0 2-4.7L3.5 7.3M3.5 4v3.5H7M10 6.5V10l2.5 1.5",
  models: "M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5l7 3.5 7-3.5",
  settings: "M3 6h8M15 6h2M3 14h2M9 14h8M11 6a2 2 0 1 0 4 0 2 2 0 1 0-4 0M5 14a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  search: "M3.5 9a5.5 5.5 0 1 0 11 0 5.5 5.5 0 1 0-11 0M13 13l3.5 3.5",
  key: "M3 13a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0M9 10.5L16 3.5M13.5 6l2.5 2.5",
  docs: "M7 6l-4 4 4 4M13 6l4 4-4 4",
  theme: "M3.5 10a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M10 3.5v13M10 8l3.5-3.3M10 12.5l5.8-5.3",
  upload: "M10 13V3.5M6.5 7L10 3.5 13.5 7M3.5 13v3.5h13V13",
  download: "M10 3.5V13M6.5 9.5L10 13l3.5-3.5M3.5 13v3.5h13V13",
  add: "M10 4.5v11M4.5 10h11",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  edit: "M4 16l.7-3.5 8.8-8.8 2.8 2.8-8.8 8.8zM11.5 5.7l2.8 2.8",
  move: "M3.5 10h13M12 5.5l4.5 4.5-4.5 4.5",
  delete: "M3.5 5.5h13M8 5.5v-2h4v2M5 5.5l.8 11h8.4l.8-11M8.5 9v4.5M11.5 9v4.5",
  previous: "M12 5l-5 5 5 5",
  next: "M8 5l5 5-5 5",
  switch: "M6.5 7.5L10 4l3.5 3.5M6.5 12.5L10 16l3.5-3.5",
  menu: "M3.5 5.5h13M3.5 10h13M3.5 14.5h13",
  info: "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M10 9.5v4M10 6.7v.1",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
