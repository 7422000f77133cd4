import Papa from "papaparse";
import { usageError } from "../core/endings.js";
import { plural } from "../core/text.js";
import { badItem, type Item, type LineParser, MAX_ITEM_CHARS } from "./item.js";

const SEPARATORS = [",", ";", "\t", "|"];

/** Makes items of CSV rows. A row that is broken costs only itself: parsing goes on at its second line. */
export class CsvRows implements LineParser {
  columns?: string[];
  private separator?: string;
  private isPadded = false;
  /** The lines of a row whose quoted cell has not ended. */
  private open: string[] = [];
  private openChars = 0;
  private firstLine = 0;

  add(text: string, line: number): Item[] {
    if (this.open.length === 0) this.firstLine = line;
    this.open.push(text);
    this.openChars += text.length;
    if (this.openChars > MAX_ITEM_CHARS) return this.dropFirstLine("has a quote that does not close within 10 MB");
    // Only a quote that is not doubled can end the open cell.
    if (this.open.length > 1 && !text.replaceAll('""', "").includes('"')) return [];

    const row = this.open.join("").replace(/\r?\n$|\r$/, "");
    const delimiter = this.separator ?? this.guessSeparator(row);
    const { data, errors } = new Papa.Parser({ delimiter, newline: "\n" }).parse(
      this.withoutPadding(row, delimiter),
      0,
      false,
    ) as Papa.ParseResult<string[]>;
    if (errors.some(({ code }) => code === "InvalidQuotes")) {
      return this.dropFirstLine("has a stray quote in a quoted cell");
    }
    if (errors.length > 0) return [];
    [this.open, this.openChars] = [[], 0];
    const [cells = []] = data;
    if (cells.every((cell) => cell.trim() === "")) return [];
    if (this.columns) return [this.itemOf(cells, row, this.columns)];
    // Excel may name the separator on a line of its own.
    const named = /^"?sep=(.)"?$/i.exec(row)?.[1];
    this.separator = named ?? delimiter;
    if (!named) this.columns = columnNames(cells);
    return [];
  }

  end(): Item[] {
    let items: Item[] = [];
    while (this.open.length > 0) items = items.concat(this.dropFirstLine("has a quote that never closes"));
    return items;
  }

  /** If the header has a space after a separator, such spaces are no part of a cell, and may stand around its quotes. */
  private withoutPadding(row: string, separator: string): string {
    if (!this.columns) this.isPadded = row.replace(/"[^"]*"/g, '""').includes(`${separator} `);
    if (!this.isPadded) return row;
    const cellStart = new RegExp(`(^|[${separator.replace(/\W/, "\\$&")}]) *(?:((?:"[^"]*"?)+) *)?`, "g");
    return row.replace(cellStart, "$1$2");
  }

  private guessSeparator(header: string): string {
    const unquoted = header.replace(/"[^"]*"/g, "");
    return SEPARATORS.reduce((best, each) => (unquoted.split(each).length > unquoted.split(best).length ? each : best));
  }

  private itemOf(cells: string[], row: string, columns: string[]): Item {
    if (cells.slice(columns.length).some((cell) => cell.trim() !== "")) {
      return badItem(
        row,
        this.firstLine,
        `has ${plural(cells.length, "cell")}, but the header has ${columns.length}: ${columns.join(", ")}`,
      );
    }
    const fields = new Map(columns.slice(0, cells.length).map((name, index) => [name, cells[index] ?? ""]));
    const json = JSON.stringify(Object.fromEntries(fields));
    return { json, text: json, fields, line: this.firstLine };
  }

  private dropFirstLine(fault: string): Item[] {
    const [first = "", ...others] = this.open;
    const line = this.firstLine;
    if (!this.columns) throw usageError(`The header of the CSV, at line ${line}, ${fault}.`, "Correct it.");
    [this.open, this.openChars] = [[], 0];
    return [
      badItem(first.trimEnd(), line, fault),
      ...others.flatMap((text, index) => this.add(text, line + 1 + index)),
    ];
  }
}

/** Each column gets a name of its own, so that no cell is lost. */
function columnNames(cells: string[]): string[] {
  const names: string[] = [];
  for (const [index, cell] of cells.entries()) {
    const name = cell.trim() || `column ${index + 1}`;
    names.push(names.includes(name) ? `${name} ${index + 1}` : name);
  }
  return names;
}
