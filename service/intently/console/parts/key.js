import { apiKey, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/route.js";
import { notice } from "./content.js";
import { button, choice, field, form, submitButton } from "./controls.js";
import { dialog } from "./dialog.js";

/** A key is kept only once the server has taken it. */
function keyForm(onAccepted, ...otherActions) {
  async function submit({ key, remember }) {
    await call("GET", "projects", { query: { limit: 0 }, key: key.trim() }).catch(({ message }) => {
      throw new Error(message); // with no offer to enter another key, as this is the place for it
    });
    apiKey.set(key.trim(), Boolean(remember));
    onAccepted();
  }
  return form(
    submit,
    field("API key", h("input", { name: "key", type: "password", required: true }), [
      "The server's ",
      h("code", "INTENTLY_API_KEY"),
      ", or a key from ",
      h("code", "intently keys create"),
      " with the scope write or admin.",
    ]),
    choice(
      "Remember it on this device",
      { name: "remember" },
      "Otherwise it is forgotten when this tab closes.",
    ),
    h("div.actions.end", otherActions, submitButton("Continue")),
  );
}

/** Stands in for the whole console until there is a key that works. */
export function keyScreen(error) {
  return h(
    "main.gate",
    h("img", { src: "console/icon.svg", alt: "", width: 40, height: 40 }),
    h("h1", "Enter your key"),
    h("p.lead", "This Intently server is protected."),
    apiKey.get() && notice("warn", error.message),
    h("div.card.padded", keyForm(redraw)),
  );
}

export async function changeKey(onChange) {
  const changed = await dialog("Enter a key", (finish) => {
    const forget = () => {
      apiKey.forget();
      finish(true);
    };
    return keyForm(
      () => finish(true),
      apiKey.get() && button("Forget the key", forget, { look: "quiet.danger" }),
      button("Cancel", () => finish()),
    );
  });
  if (changed) onChange();
}
