// The options that settle how a data file is read, as fields.

import { DATA_OPTIONS } from "../catalog.js";
import { choice, numeric, spelledIn, text } from "../ui/forms.js";

const oneOf = (unset, choices) => (options, key, label) =>
  choice(options, key, label, [[undefined, unset], ...Object.entries(choices)]);
const howMany = (hint) => (options, key, label) => numeric(options, key, label, { write: String, hint });

const OPTIONS = {
  encoding: [
    "Character set",
    oneOf("UTF-8", {
      "windows-1252": "Western European (Windows-1252)",
      "windows-1250": "Central European (Windows-1250)",
      "windows-1251": "Cyrillic (Windows-1251)",
      "windows-1253": "Greek (Windows-1253)",
      "windows-1254": "Turkish (Windows-1254)",
      "windows-1255": "Hebrew (Windows-1255)",
      "windows-1256": "Arabic (Windows-1256)",
      "windows-1257": "Baltic (Windows-1257)",
      "mac-roman": "Western European (Mac)",
      cp932: "Japanese (Shift JIS)",
      gb18030: "Simplified Chinese (GB 18030)",
      big5: "Traditional Chinese (Big5)",
      cp949: "Korean (Windows-949)",
      "utf-16-le": "UTF-16",
    }),
  ],
  "date-order": [
    "Order of dates",
    oneOf("As the file shows", { dmy: "Day first (31/12/2026)", mdy: "Month first (12/31/2026)", ymd: "Year first" }),
  ],
  "decimal-mark": [
    "Decimal mark",
    oneOf("As the file shows", { point: "Point (1,234.50)", comma: "Comma (1.234,50)" }),
  ],
  negative: ["Negative amounts", oneOf("As the file shows", { CR: "Those with CR", DR: "Those with DR" })],
  "footer-rows": ["Last rows to leave out", howMany("Whatever they hold, also after the file is replaced.")],
  totals: ["Rows that add up others", oneOf("Ask", { skip: "Leave them out", keep: "Keep them" })],
  separator: [
    "Separator",
    oneOf("As the file shows", { comma: "Comma", semicolon: "Semicolon", tab: "Tab", pipe: "Bar (|)", space: "Space" }),
  ],
  "header-row": ["Row of the column names", howMany("0 if there is none.")],
  "short-lines": ["Lines with too few values", oneOf("Ask", { empty: "The last values are empty" })],
  quotes: ["Quotation marks", oneOf("As the file shows", { csv: "Enclose values", literal: "Are part of the text" })],
  table: ["Only this sheet or table", text],
  format: ["Format", oneOf("As its name says", { csv: "CSV", json: "JSON", xml: "XML", xlsx: "Excel" })],
};

/** Those that the API has. One with no field of its own comes last, as plain text. */
export const optionNames = () =>
  [...new Set([...Object.keys(OPTIONS), ...DATA_OPTIONS])].filter((name) => DATA_OPTIONS.includes(name));
const labelOf = (name) => OPTIONS[name]?.[0] ?? name;

export const optionFields = (options, names = optionNames()) =>
  names.map((name) => (OPTIONS[name]?.[1] ?? text)(options, spelledIn(options, name), labelOf(name)));

/** The options that a message of the API's asks for. */
export function optionsAskedIn(message) {
  const words = message.split("the data option")[1]?.match(/[\w-]+/g) ?? [];
  // Options outlive the content, and a count of rows would drop a real one from a later file that has no total.
  if (words.includes("totals")) return ["totals"];
  return optionNames().filter((name) => words.includes(name));
}

/** The message, with the form's labels in place of the options' names. `where` says where the form is. */
export function withLabels(message, where) {
  const labels = optionsAskedIn(message).map((name) => `“${labelOf(name)}”`);
  if (!labels.length) return message;
  return `${message.split(/;[^;]*the data option/)[0]}. Set ${labels.join(" or ")} ${where}.`;
}
