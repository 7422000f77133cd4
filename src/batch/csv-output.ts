import Papa from "papaparse";
import { asObject, isObject, plainValue, valueTexts } from "../core/json.js";
import { SchemaGate } from "../gates/schema-gate.js";
import type { Config } from "../options/resolve.js";
import type { Finished } from "./batch.js";

/** A spreadsheet would run these as formulas. A signed number is only a number. */
const FORMULA = /^(?![+-]\d+([.,]\d+)?$)\s*[=+\-@\t\r]/;

const csvLine = (cells: string[]): string => `${Papa.unparse([cells], { escapeFormulae: FORMULA })}\n`;

/** Writes each result as a row: the input's columns, the answer or its top-level fields, and the error. */
export class CsvOutput {
  private readonly answerFields: string[];
  private columns?: string[];
  private readonly held: Finished[] = [];

  /** `inputColumns` gives the names in the input's header, if it has one. */
  constructor(
    private readonly config: Config,
    private readonly inputColumns: () => string[] | undefined,
  ) {
    const schema = config.answerSchema && new SchemaGate(config.answerSchema).schema;
    this.answerFields = Object.keys(asObject(schema?.properties));
  }

  /** The first rows come with the header. */
  row(finished: Finished): string {
    const { fields, error } = finished.item;
    if (this.columns) return this.line(finished, this.columns);
    this.held.push(finished);
    // A line that could not be parsed does not tell which fields the others have.
    return error && !fields && !this.inputColumns() ? "" : this.end();
  }

  /** What has not been written yet. */
  end(): string {
    if (this.columns || (this.held.length === 0 && !this.inputColumns())) return "";
    const fields = this.held.at(-1)?.item.fields;
    const columns = (this.columns = this.inputColumns() ?? (fields ? [...fields.keys()] : ["item"]));
    return this.header(columns) + this.held.map((finished) => this.line(finished, columns)).join("");
  }

  private line({ item, result: { answer, data, error } }: Finished, columns: string[]): string {
    const given = columns.map(
      (name, index) => item.fields?.get(name) ?? (index === 0 && !item.fields ? item.text : ""),
    );
    const fields = isObject(data)
      ? valueTexts(this.config.answerSchema?.given ? (answer ?? "{}") : JSON.stringify(data))
      : undefined;
    const whole = typeof data === "string" ? data : (answer ?? "");
    const answered =
      this.answerFields.length > 0 ? this.answerFields.map((name) => plainValue(fields?.get(name) ?? "null")) : [whole];
    const fault = error ? `${error.kind}: ${error.message.split("\n").slice(1).join(" ")}` : "";
    return csvLine([...given, ...answered, fault]);
  }

  private header(columns: string[]): string {
    const names = [...columns];
    for (const name of [...(this.answerFields.length > 0 ? this.answerFields : ["answer"]), "error"]) {
      names.push(names.includes(name) ? `${name} ${names.length + 1}` : name);
    }
    return csvLine(names);
  }
}
