import type { Env } from "../config/env.js";
import { Folder } from "./folder.js";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt"];
export const PYTHON_TEST = /(^|\/)(test[^/]*|[^/]*_test|conftest)\.py$/;

/** PYTHONPATH comes before the standard library, so a module with one of these names would break Python's own tools. */
const STANDARD_MODULES = `abc argparse array ast asyncio base64 bdb binascii bisect bz2 calendar cmd code codecs codeop
  collections concurrent configparser contextlib contextvars copy copyreg csv ctypes dataclasses datetime decimal difflib
  dis doctest email encodings enum fcntl fnmatch fractions functools getopt getpass gettext glob grp gzip hashlib heapq
  hmac html http importlib inspect io ipaddress json keyword linecache locale logging lzma math mimetypes multiprocessing
  netrc numbers opcode operator optparse os pathlib pdb pickle pkgutil platform pprint profile pydoc queue random re
  readline reprlib resource runpy secrets select selectors shlex shutil signal site socket socketserver sqlite3 ssl stat
  statistics string struct subprocess sysconfig tarfile tempfile textwrap threading token tokenize tomllib trace
  traceback types typing unicodedata unittest urllib uuid venv warnings weakref xml zipfile zlib zoneinfo`;

/** Inside a package, `setup.py` is a module like any other. */
export const declaresPython = (folder: Folder): boolean => folder.has(...MANIFESTS) && !folder.has("__init__.py");
export const pythonSettings = (folder: Folder): string => MANIFESTS.map((name) => folder.text(name)).join("\n");

export const isPython = (folder: Folder): boolean =>
  folder.has(...MANIFESTS) ||
  folder.files((path) => /^tests?(\/[^/]+){0,2}$/.test(path)).some((path) => PYTHON_TEST.test(path));

export function shadowsPython(folder: Folder): boolean {
  const standard = new Set(STANDARD_MODULES.split(/\s+/));
  const isPackage = (name: string): boolean => standard.has(name) && folder.has(`${name}/__init__.py`);
  return folder
    .entries()
    .some(({ name }) => (name.endsWith(".py") ? standard.has(name.slice(0, -3)) : isPackage(name)));
}

/** The folders that the project's modules are imported from. */
export function importRoots(project: Folder): Folder[] {
  const settings = pythonSettings(project);
  const named = ["lib", "python"].filter((name) => new RegExp(`["'=] ?${name}(["'/]|$)`, "m").test(settings));
  const sources = ["src", ...named].map(project.at).filter((folder) => folder.entries().length > 0);
  const top = project.upward().find((folder) => !folder.has("__init__.py")) ?? project;
  return [...sources, top];
}

export const virtualEnv = (project: Folder): Folder | undefined =>
  project
    .upward()
    .flatMap((folder) => [".venv/bin", "venv/bin", "env/bin"].map(folder.at))
    .find((bin) => bin.has("python", "pytest"));

/** What goes in front of each search path, so that Python runs `project` and not an installed copy of it. */
export function searchPaths(project: Folder): [name: string, front: string][] {
  const roots = importRoots(project).filter((root) => !shadowsPython(root));
  const fronts = { PYTHONPATH: roots.map(({ path }) => path).join(":"), PATH: virtualEnv(project)?.path ?? "" };
  return Object.entries(fronts).filter(([, front]) => front !== "");
}

/** Variables to add for commands. PATH may lead into the workspace, so never look up the sandbox's program in it. */
export function projectEnv(workspace: string, env: Env): Env {
  const here = new Folder(workspace, env);
  const project = here.upward().find(declaresPython) ?? (isPython(here) && here);
  const paths = project ? searchPaths(project) : [];
  return Object.fromEntries(paths.map(([name, front]) => [name, env[name] ? `${front}:${env[name]}` : front]));
}
