// ESLint rules for the imports in src/. They count every kind: static, dynamic, re-exports and types.
import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import ts from "typescript";

const importsByText = new Map();

function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isImportTypeNode(node)) return node.argument.literal;
  if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) return node.arguments[0];
}

/** Each import's `name` and offset, and for a relative one the `path` of its source file. */
function importsOf(file, text) {
  if (!importsByText.has(text)) {
    const found = [];
    const visit = (node) => {
      const specifier = specifierOf(node);
      if (specifier && ts.isStringLiteralLike(specifier)) found.push({ name: specifier.text, offset: specifier.pos });
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
    importsByText.set(text, found);
  }
  return importsByText.get(text).map(({ name, offset }) => {
    const path = name.startsWith(".") ? resolve(dirname(file), name.replace(/\.js$/, ".ts")) : undefined;
    return { name, offset, path };
  });
}

/** A rule that reports each import for which `faultOf` returns a message. */
const importRule = (faultOf) => ({
  meta: { schema: false },
  create: (context) => ({
    Program() {
      for (const imported of importsOf(context.filename, context.sourceCode.text)) {
        const message = faultOf(imported, context);
        if (message) context.report({ message, loc: context.sourceCode.getLocFromIndex(imported.offset) });
      }
    },
  }),
});

function layerFault({ name, path }, { cwd, filename, options: [{ layers, pure }] }) {
  const folderOf = (file) => relative(join(cwd, "src"), file).split(sep)[0];
  const depthOf = (folder) => layers.findIndex((layer) => layer.includes(folder));
  const from = folderOf(filename);
  const isEntryPoint = from.endsWith(".ts");
  if (isEntryPoint) return;
  if (depthOf(from) < 0) return `Add ${from} to the layers in eslint.config.js.`;
  if (pure.includes(from) && isBuiltin(name)) return `${from} does no I/O of its own.`;
  if (!path) return;
  const to = folderOf(path);
  if (to === from || to === "..") return;
  if (depthOf(to) <= depthOf(from)) return `Imports point down the layers, and ${to} is not below ${from}.`;
  if (pure.includes(from) && !pure.includes(to)) return `${from} does no I/O of its own.`;
}

/** The files that lead by imports from `file` to `goal`, if any do. */
function route(file, goal, seen = new Set()) {
  if (file === goal) return [file];
  if (!file?.endsWith(".ts") || seen.has(file) || !existsSync(file)) return;
  seen.add(file);
  for (const { path } of importsOf(file, readFileSync(file, "utf8"))) {
    const rest = route(path, goal, seen);
    if (rest) return [file, ...rest];
  }
}

function cycleFault({ path }, { cwd, filename }) {
  const cycle = route(path, filename);
  if (cycle) return `Import cycle: ${[filename, ...cycle].map((file) => relative(cwd, file)).join(" -> ")}`;
}

export default { rules: { layers: importRule(layerFault), "no-cycle": importRule(cycleFault) } };
