import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Temp } from "./temp.js";

const words = (text: string): string[] => text.trim().split(/\s+/);

const TOOLCHAINS =
  words(`.nvm .volta .fnm .local/share/fnm .nodenv .bun/bin .deno/bin .local/share/pnpm .cache/node/corepack
  .pyenv .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs .virtualenvs
  .conda/envs miniconda3 anaconda3 miniforge3 .rustup .cargo/bin sdk .goenv .sdkman .rbenv .rvm .dotnet .asdf .local/share/mise`);
const TOOLCHAIN_VARIABLES = words(`NVM_DIR VOLTA_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME GOROOT JAVA_HOME
  NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE`);
/** What a program in a `bin` folder looks for beside that folder. */
const BESIDE_BIN = words("lib lib64 libexec include pyvenv.cfg");

const CACHES =
  words(`.npm/_cacache .yarn/berry/cache .local/share/pnpm/store .bun/install/cache .cargo/registry .cargo/git
  go/pkg .m2/repository .gradle/caches .nuget/packages`);

/** These name the registry to install from, and may hold the key to it as well. */
const SETTINGS =
  words(`.npmrc .yarnrc .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .cargo/config.toml .config/go/env
  .gitconfig .config/git/config .config/git/ignore .tool-versions .python-version .config/mise/config.toml`);
const CREDENTIAL = String.raw`(?:auth|authorization|token|pass(?:word|wd)?|secret|key|header|helper|credential(?:-provider)?)s?(?:_\w{1,40})?["']?`;
const STRING = String.raw`"""[^]*?"""|'''[^]*?'''|"(?:\\[^]|[^"\\\n])*"|'[^'\n]*'`;
const LIST = String.raw`\[(?:"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*\n|[^\]"'#])*\]`;
/** A credential's name and value: as a whole setting, and inside another's value. */
const CREDENTIAL_VALUES = [
  String.raw`^([ \t]*[^\s=[]*${CREDENTIAL}(?:[ \t]*=|(?<=_\w+"?) )(?![ \t]*(?:true|false)\b)[ \t]*)((?:${STRING}|${LIST}|(?:.*\\\r?\n)*).*)`,
  String.raw`((?<=[{,?&"' ][\w-]{0,40})${CREDENTIAL}(?: = |=|: (?:\w+ )?))(?!(?:true|false)\b)(${STRING}|${LIST}|[^\s"'\\&]+)`,
].map((source) => new RegExp(source, "gim"));
const URL_LOGIN = /(?<=:\/\/)(?!git@)(?:[^\s/"']+|[^\s/:"']*:(?!\d+\/)[^\s"'@]*)@/g;

/** Hidden even where the whole home folder is the workspace. */
const CREDENTIALS =
  words(`.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pypirc .config/gh .config/gcloud
  .cargo/credentials .cargo/credentials.toml .gem/credentials`);

/** Empties the values and keeps their names, types and sections, so that the file still parses. */
export function withoutCredentials(text: string, isToml: boolean): string {
  const bare = text.replace(URL_LOGIN, "").replace(/^[ \t]*[#;].*(auth|token|passw|secret|key).*/gim, "");
  const blank = (_: string, name: string, value: string): string => {
    if (isToml && value.startsWith("[")) return `${name}[]`;
    return /^["']/.test(value) || (isToml && name.endsWith("= ")) ? `${name}""` : name;
  };
  return CREDENTIAL_VALUES.reduce((result, pattern) => result.replace(pattern, blank), bare);
}

type StandIn = [path: string, standIn: string];
export interface HomeView {
  /** Paths that commands may read. */
  shown: string[];
  /** Paths at which commands find a private stand-in. */
  replaced: StandIn[];
  /** The settings files that hold a credential, and their stand-ins. */
  filtered: StandIn[];
  credentials: string[];
}

/**
 * What sandboxed commands get of the home folder. The user's package caches are read-only, since what is planted in one
 * runs later. With the `network`, installs need to write, so they get empty caches that last for the run.
 */
export function homeView(home: string, env: Readonly<NodeJS.ProcessEnv>, network: boolean, temp: Temp): HomeView {
  const inHome = (names: string[]): string[] => names.map((name) => join(home, name));
  const programs = (env.PATH ?? "").split(":").filter(isAbsolute);
  const besidePrograms = programs
    .filter((folder) => basename(folder) === "bin" && dirname(folder) !== home)
    .flatMap((folder) => BESIDE_BIN.map((name) => join(dirname(folder), name)));
  const named = TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []).filter(isAbsolute);

  const emptyCache = (path: string): StandIn => {
    const standIn = temp.path("cache");
    mkdirSync(standIn);
    return [path, standIn];
  };
  const read = (path: string): string => readFileSync(path, "utf8");
  const copy = (path: string): string => temp.save("settings", withoutCredentials(read(path), path.endsWith(".toml")));
  const settings = inHome(SETTINGS).flatMap((path): StandIn[] => (existsSync(path) ? [[path, copy(path)]] : []));
  // A cache inside a read-only toolchain has nowhere to be mounted unless it exists.
  const isMountable = (path: string): boolean =>
    existsSync(path) || !inHome(TOOLCHAINS).some((folder) => path.startsWith(`${folder}/`) && existsSync(folder));
  return {
    shown: [...inHome(TOOLCHAINS), ...programs, ...besidePrograms, ...named, ...(network ? [] : inHome(CACHES))],
    replaced: [...settings, ...(network ? inHome(CACHES).filter(isMountable).map(emptyCache) : [])],
    filtered: settings.filter(([path, standIn]) => read(path) !== read(standIn)),
    credentials: inHome(CREDENTIALS),
  };
}
