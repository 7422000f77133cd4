import { dirname } from "node:path";
import { shellWord } from "../core/text.js";
import { type Folder, FOREIGN, SIDE } from "./folder.js";
import { declaresPython, importRoots, PYTHON_TEST, pythonSettings, shadowsPython, virtualEnv } from "./project-env.js";
import { make, type Runner } from "./toolchains.js";

const SAMPLED_FILES = 100;
const NEEDS_PYTEST = /^(import pytest|from pytest|(async )?def test|class Test\w*(\(\)|\(object\))?:)/m;

export function python(project: Folder): Runner | undefined {
  const apart: string[] = [];
  const files = project.files((path) => {
    const isProject = !/^tests?$/.test(path) && (declaresPython(project.at(path)) || project.has(`${path}/pyvenv.cfg`));
    const isApart = isProject || FOREIGN.test(path) || (SIDE.test(path) && !path.includes("/"));
    if (isApart) apart.push(path);
    return !isApart;
  });
  const tests = files.filter((path) => PYTHON_TEST.test(path)).slice(0, SAMPLED_FILES);
  const sources = tests.map((path) => project.text(path));
  const settings = pythonSettings(project);
  const configured = project.has("pytest.ini", "pytest.toml") || /^\[(tool[.:])?pytest/m.test(settings);
  const [manager, target] = [environmentManager(project), make(project)];
  const needsPytest = sources.some((source) => NEEDS_PYTEST.test(source));
  const hasCases = sources.some((source) => source.includes("TestCase"));
  if (hasCases && !needsPytest && !configured && !project.has("conftest.py", "tests/conftest.py")) {
    if (project.has("manage.py")) return { command: `${manager}python3 manage.py test` };
    if (target && !/pytest|tox|nox/.test(project.text("Makefile"))) return target;
    return { command: [...new Set(tests.map((path) => manager + unittest(project, path)))].join(" && ") };
  }
  if (!configured && !needsPytest && (target || !tests.some((path) => /(^|\/)test_|_test\.py$/.test(path)))) {
    return undefined;
  }
  const fallback = target ?? { command: "python3 -m pytest" };
  if (target && !manager && !virtualEnv(project)?.has("pytest") && !project.canRun("pytest")) return target;

  const flags = configured ? [] : apart.map((path) => `--ignore=${path}`);
  // pytest adds these once its own modules are loaded, so they can shadow none of them.
  const late = importRoots(project).filter(shadowsPython);
  if (late.length > 0 && !settings.includes("pythonpath")) {
    flags.push("-o", `pythonpath=${late.map(({ path }) => shellWord(path)).join(" ")}`);
  }
  const args = flags.map((flag) => ` ${shellWord(flag)}`).join("");
  // 127 is also how a version manager's shim says that it has no pytest. 5 says that there are no tests.
  const missing = `if [ $code = 127 ]; then ${fallback.script ?? fallback.command + args}; code=$?; fi`;
  const empty = needsPytest || hasCases ? "" : "[ $code = 5 ] || ";
  return { command: `${manager}pytest`, script: `${manager}pytest${args}; code=$?; ${missing}; ${empty}exit $code` };
}

/** Discovery only enters packages, so it starts at the nearest folder above the test that is not one. */
function unittest(project: Folder, test: string): string {
  let start = dirname(test);
  while (start !== "." && project.has(`${start}/__init__.py`)) start = dirname(start);
  const pattern = /(^|\/)test[^/]*$/.test(test) ? "" : " -p '*_test.py'";
  return `python3 -m unittest discover${start === "." ? "" : ` -s ${shellWord(start)}`}${pattern}`;
}

/** The words before a command that run it in the project's locked environment, unless that is on PATH already. */
function environmentManager(project: Folder): string {
  if (virtualEnv(project)?.has("pytest")) return "";
  const lockedBy = (tool: string): boolean =>
    project.canRun(tool) && project.upward().some((f) => f.has(`${tool}.lock`));
  if (!lockedBy("uv")) return lockedBy("poetry") ? "poetry run " : "";
  // uv installs only the default groups unless it is told which group or extra holds pytest.
  let [table, key] = ["", ""];
  for (const line of project.text("pyproject.toml").split("\n")) {
    table = /^\[[^\]]*/.exec(line)?.[0] ?? table;
    key = /^([\w-]+) *=/.exec(line)?.[1] ?? key;
    const flag = { "[dependency-groups": "--group", "[project.optional-dependencies": "--extra" }[table];
    if (flag && /["']pytest/.test(line)) return `uv run --frozen ${flag} ${key} `;
  }
  return "uv run --frozen ";
}
