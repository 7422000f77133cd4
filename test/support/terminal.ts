import pty from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { until } from "./cli.js";

/** Runs a bash script, in which `agent` is the CLI, in a real pseudo-terminal, and shows what a person would see. */
export function terminal(world, script, { columns = 100, env = {} } = {}) {
  const size = { cols: columns, rows: 30 };
  const emulator = new xterm.Terminal({ ...size, allowProposedApi: true });
  const child = pty.spawn(
    "bash",
    ["-c", `trap : INT; agent() { node "$CLI" "$@"; }; ${script}; echo "[exit $?]"; exec cat`],
    {
      ...size,
      name: "xterm-256color",
      cwd: world.cwd,
      env: { ...world.env, ...env },
    },
  );
  let raw = "";
  child.onData((data) => {
    raw += data;
    emulator.write(data);
  });

  function screen() {
    const { active } = emulator.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    return lines
      .map((line) => (line.isWrapped ? "" : "\n") + line.translateToString(true))
      .join("")
      .replace(/ +$/gm, "")
      .trim();
  }
  const see = (text) =>
    until(() => (typeof text === "string" ? screen().includes(text) : text.test(screen()))).catch(() => {
      throw new Error(`Never saw ${text} in:\n${screen()}`);
    });
  async function exit() {
    await see(/\[exit \d+\]/);
    child.kill();
    return Number(/\[exit (\d+)\]/.exec(screen())[1]);
  }
  return { screen, see, exit, emulator, raw: () => raw, type: (keys) => child.write(keys) };
}
