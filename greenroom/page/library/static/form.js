// Draws a model's form over plain data, which the fields change in place. What no field touches stays as it is.
import { get } from "./api.js";
import { folded, h } from "./dom.js";
import * as fields from "./fields.js";
import * as lists from "./lists.js";

const WIDGETS = { ...fields, ...lists, switch: fields.toggle, none: () => null };
let forms;

export async function loadForms() {
  forms ??= await get("forms");
}

// `context` holds the `thumbnails` by portrait, the `base` that `use` leads to, and `onChange`.
export function drawForm(model, data, context) {
  return forms[model].map((group) => {
    const draw = () => h("div.fields", group.fields.map((spec) => drawField(spec, data, context)));
    return group.title ? folded(group.title, draw) : draw();
  });
}

function drawField(spec, data, context) {
  const inherited = context.base?.[spec.key];
  const usual = inherited ?? spec.default;
  const field = {
    ...spec,
    data,
    context,
    usual,
    value: data[spec.key],
    // An empty value leaves the key out of the file, unless it is a list that overrides an inherited one.
    set(value) {
      const empty = value === undefined || value === "" || (typeof value === "object" && !Object.keys(value).length);
      if (empty && !(Array.isArray(value) && inherited?.length)) delete data[spec.key];
      else data[spec.key] = value;
      context.onChange?.();
    },
  };
  const element = WIDGETS[spec.widget](field);
  if (spec.half) element.classList.add("half");
  return element;
}
