// What the code editor knows of Jinja: how to colour it, what to complete, and what an item of the data tree becomes.

import { matching } from "./completion.js";

const TOKENS = /(?<comment>\{#[^]*?#\}|<!--[^]*?-->)|(?<value>\{\{[^]*?\}\})|(?<statement>\{%[^]*?%\})|(?<tag><\/?[\w:!?-]+|\/?>)/g;
const FILTERS = {
  number: "1,234.50",
  currency: "$1,234.50",
  percent: "12%",
  date: "a date, as in the locale",
  time: "a time",
  default: "a value for null",
  sum: "the total of a column",
  sort: "rows in order",
  groupby: "rows in groups",
  selectattr: "some of the rows",
  length: "how many",
  round: "to some decimals",
  fixed: "a field of a fixed width",
  csv: "a field of a CSV line",
  barcode: "a QR code or barcode",
  chart: "a chart of the rows",
  hours: "a duration in hours",
  add_days: "a later date",
  add_months: "a later date",
  start_of: "the start of a month",
  end_of: "the end of a month",
  upper: "in capitals",
  lower: "in small letters",
};

/** The text in pieces, each as [kind, text]. */
export function* tokens(text) {
  let position = 0;
  for (const found of text.matchAll(TOKENS)) {
    yield ["", text.slice(position, found.index)];
    yield [Object.keys(found.groups).find((kind) => found.groups[kind]), found[0]];
    position = found.index + found[0].length;
  }
  yield ["", text.slice(position)];
}

const member = (name) => (/^[\p{L}_][\p{L}\d_.]*$/u.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`);
const nameOf = (table) => table.name.replace(/[^\p{L}\d_.]/gu, "_");
const ownName = (table) => nameOf(table).split(".").at(-1);
const escaped = (text) => text.replace(/[&<{]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** The loops that are open at the end of a text: each variable with its table. */
function loopsIn(text, tables) {
  const open = [];
  for (const [, variable, source] of text.matchAll(/\{%[-+]?\s*(?:endfor|for\s+([\w, ]+?)\s+in\s+([\p{L}\d_.]+))/gu)) {
    const isIt = (table) => ownName(table).toLowerCase() === source.split(".").at(-1).toLowerCase();
    if (variable) open.push([variable, tables.find(isIt)]);
    else open.pop();
  }
  return open.filter(([, table]) => table).reverse();
}

export function suggest(tables, parameters, before) {
  const code = /\{[{%]((?![%}]\})[^])*$/.exec(before.slice(-500))?.[0];
  if (!code || code.split('"').length % 2 === 0) return null;
  const [, bar, typed] = /(\|\s*)?([\p{L}\d_.]*)$/u.exec(code);
  const option = (label, about) => ({ label, about, text: label });
  if (!bar && (!typed || /^\{%[-+]?\s*(\w*|(for|set)\s+\w*(\s+in?)?)$/.test(code))) return null;
  const columns = (row, table) => table.columns.map(({ name, sample }) => option(row + member(name), sample));
  const plain = tables.filter(({ parent }) => !parent);
  const options = bar
    ? Object.entries(FILTERS).map((filter) => option(...filter))
    : [
        ...loopsIn(before, tables).flatMap((loop) => columns(...loop)),
        ...plain.flatMap((table) => [option(nameOf(table), "table"), ...columns(nameOf(table), table)]),
        ...parameters.map((name) => option(name, "parameter")),
      ];
  if (options.some(({ label }) => label === typed)) return null;
  return { options: matching(options, typed).filter(({ label }) => typed.length > 2 || label.toLowerCase().startsWith(typed.toLowerCase())), back: typed.length };
}

function valueOf(row, { name, type, isMoney, decimals }, isHtml) {
  const filter = type === "DateTime" ? "|date" : isMoney ? `|number(${decimals > 6 ? 2 : Math.max(decimals, 2)})` : "";
  return `{{ ${row}${member(name)}${isHtml ? filter : ""} }}`;
}

function relationTag({ parent, child, parentColumns, childColumns }) {
  const key = (...names) => names.map((name) => (/^[\p{L}_][\p{L}\d_]*$/u.test(name) ? name : JSON.stringify(name))).join(".");
  const pairs = parentColumns.map((column, index) => `${key(parent, column)} = ${key(child, childColumns[index])}`);
  return `{% relation ${pairs.join(", ")} %}`;
}

/** The innermost loop whose row has related rows in a table, and the tag that the text still needs for them. */
function relatedLoop(table, loops, links, text) {
  const folded = (...names) => names.map((name) => name.toLowerCase().replace(/[\s"'_-]/g, "")).sort().join();
  const declared = [...text.matchAll(/\{%[-+]?\s*relation\s+([^.]+)\.[^=]+=([^.]+)\./g)].map(([, ...ends]) => folded(...ends));
  for (const [row, other] of loops) {
    const ends = folded(table.name, other.name);
    if (other !== table && declared.includes(ends)) return { row, tag: "" };
    const link = links.find(({ parent, child }) => folded(parent, child) === ends);
    if (link) return { row, tag: relationTag(link) };
  }
  return null;
}

/** What an item of the data tree becomes at a `place` in the template's `text`. */
export function snippet(item, { tables, links }, text, place, isHtml) {
  if (item.kind === "relation") return `${relationTag(item.link)}\n`;
  const table = tables.find(({ name }) => name === item.table);
  const loops = loopsIn(text.slice(0, place), tables);
  const rowOf = (name) => loops.find(([, other]) => other.name === name)?.[0];
  const related = relatedLoop(table, loops, links, text);
  const tag = related?.tag ?? "";
  const nested = rowOf(table.parent) && rowOf(table.parent) + table.name.slice(table.parent.length);
  const rows = nested || (related ? `${related.row}.${nameOf(table)}` : nameOf(table));
  if (item.kind === "column") {
    const column = table.columns.find(({ name }) => name === item.column);
    return rowOf(table.name) ? valueOf(rowOf(table.name), column, isHtml) : tag + valueOf(rows, column, isHtml);
  }
  const row = loops.length ? `row${loops.length + 1}` : "row";
  const loop = `${tag}{% for ${row} in ${rows} %}`;
  const values = table.columns.map((column) => valueOf(row, column, isHtml));
  if (!isHtml) return `${loop}${values.join(" ")}\n{% endfor %}`;
  const cells = (tag, texts) =>
    table.columns.map(({ isQuantity }, index) => `      <${tag}${isQuantity ? ' class="number"' : ""}>${texts[index]}</${tag}>`);
  const headings = cells("th", table.columns.map(({ heading }) => escaped(heading)));
  const lines = ["<table>", "  <thead>", "    <tr>", headings, "    </tr>", "  </thead>", `  ${loop}`, "    <tr>"];
  return [...lines, cells("td", values), "    </tr>", "  {% endfor %}", "</table>", ""].flat().join("\n");
}
