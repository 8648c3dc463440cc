// What to ask: a message with its subject, a conversation, or a raw mail.

import { h } from "../lib/dom.js";
import { numberOrNull } from "../lib/format.js";
import { keepInAddress } from "../lib/route.js";
import {
  button,
  choice,
  disclosure,
  field,
  form,
  iconButton,
  input,
  RETRIEVERS,
  select,
  submitButton,
  textarea,
  thresholdInput,
  valuesOf,
} from "./controls.js";
import { dropZone } from "./upload.js";

const FORMS = { text: "Message", messages: "Conversation", mail: "Raw mail" };
const ROLES = [
  ["user", "Customer"],
  ["assistant", "Agent or bot"],
];

/**
 * `current()` gives the `query` that the form holds, or null, and its `options`. `isEdited` tells whether that is
 * other than what was last asked. A message and the options stay in the address, for a reload and for Back.
 */
export function queryForm(params, signal, onAsk) {
  const submit = () => node.requestSubmit();
  const editors = {
    text: messageEditor(params, submit),
    messages: conversationEditor(submit),
    mail: mailEditor(signal, chooseMail),
  };
  const kind = () => valuesOf(node).form;

  function showEditor() {
    for (const [name, editor] of Object.entries(editors)) editor.node.hidden = name !== kind();
  }

  function chooseMail() {
    node.elements.form.value = "mail"; // a file may be dropped while another editor shows
    showEditor();
    submit();
  }

  const options = optionsOf(params);
  options.addEventListener("change", submit);
  const forms = Object.entries(FORMS).map(([value, label]) =>
    choice(label, { type: "radio", name: "form", value, checked: value === "text", onchange: showEditor }),
  );
  const node = form(
    () => onAsk(),
    h("div.actions.query-forms", { role: "radiogroup", "aria-label": "What to ask" }, forms),
    h(
      "div.query-box",
      Object.values(editors).map((editor) => editor.node),
      submitButton("Classify"),
    ),
    options,
  );
  node.addEventListener("input", () => (node.isEdited = true));
  node.current = () => {
    const { threshold, retriever } = valuesOf(node);
    const query = editors[kind()].query();
    node.isEdited = false;
    const message = kind() === "text" ? query : null;
    keepInAddress({ text: message?.text, subject: message?.subject, threshold, retriever });
    return { query, options: { threshold: numberOrNull(threshold), retriever: retriever || null } };
  };
  showEditor();
  return node;
}

function optionsOf({ threshold, retriever = "" }) {
  const options = disclosure(
    "Options",
    h(
      "div.fields",
      field("Threshold", thresholdInput(threshold, "The project's")),
      field("Retriever", select("retriever", [["", "The project's"], ...RETRIEVERS], { value: retriever })),
    ),
  );
  options.open = Boolean(threshold || retriever);
  return options;
}

const submitOnEnter = (submit) => (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submit();
};

function messageEditor(params, submit) {
  const body = textarea("text", {
    value: params.text,
    rows: 1,
    placeholder: "Type or paste a message",
    "aria-label": "Query",
    "data-first": true,
    "data-slash": true,
    onkeydown: submitOnEnter(submit),
  });
  const subject = input("subject", {
    value: params.subject,
    placeholder: "Its subject, if it has one",
    "aria-label": "Subject",
  });
  const linked = body.value; // the field changes a stored text's line breaks
  function query() {
    if (!(body.value + subject.value).trim()) return null;
    const text = body.value === linked ? (params.text ?? "") : body.value;
    return subject.value.trim() ? { text, subject: subject.value } : { text };
  }
  return { node: h("div.query-editor", body, subject), query };
}

function conversationEditor(submit) {
  const turns = h("ol.turns");
  function addTurn(role) {
    const words = textarea("content", {
      rows: 1,
      "aria-label": "What was said",
      onkeydown: submitOnEnter(submit),
    });
    function remove() {
      turns.dispatchEvent(new Event("input", { bubbles: true }));
      turn.remove();
      add.focus();
    }
    const turn = h(
      "li",
      select("role", ROLES, { value: role, "aria-label": "Speaker" }),
      words,
      iconButton("close", "Remove this message", remove),
    );
    turns.append(turn);
    return words;
  }
  const messages = () =>
    [...turns.children].map((turn) => ({
      role: turn.querySelector("select").value,
      content: turn.querySelector("textarea").value,
    }));
  const add = button(
    "Add a message",
    () => addTurn(messages().at(-1)?.role === "user" ? "assistant" : "user").focus(),
    {
      look: "quiet.small",
      glyph: "add",
    },
  );
  for (const role of ["user", "assistant", "user"]) addTurn(role);
  const query = () => (messages().some(({ content }) => content.trim()) ? { messages: messages() } : null);
  return { node: h("div.query-editor", turns, h("div.actions", add)), query };
}

/** A file goes as its bytes, since only the mail itself says how they are encoded. */
function mailEditor(signal, onFile) {
  let file = null;
  const zone = dropZone(
    { label: "File of a mail", hint: "An .eml file. Attachments are not read.", signal },
    (chosen) => {
      [file, source.value] = [chosen, ""];
      onFile();
    },
  );
  function oninput() {
    file = null;
    zone.name(null);
  }
  const source = textarea("source", {
    placeholder: "Or paste its source, with the headers",
    "aria-label": "Source of the mail",
    spellcheck: "false",
    oninput,
  });
  const query = () =>
    file || source.value.trim() ? new Blob([file ?? source.value], { type: "message/rfc822" }) : null;
  return { node: h("div.query-editor", zone, source), query };
}
