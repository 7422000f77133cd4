import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { codeOf } from "../core/endings.js";
import { randomId } from "../core/text.js";

const TRIES = 5;

export type Release = () => void;

/**
 * Makes this process the only writer of what `id` names, or returns undefined if there is another.
 *
 * A writer listens on a socket of its own in `folder`. The kernel closes it however the writer dies, so no PID has
 * to be trusted, and containers that share the folder see each other. Each claims first and looks second, so two
 * can both back off but never both win.
 */
export async function lock(folder: string, id: string, contested: boolean): Promise<Release | undefined> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (let tries = 0; tries < TRIES; tries++) {
    if (tries > 0) await new Promise((resolve) => setTimeout(resolve, Math.random() * 40));
    const fd = openSync(folder, "r");
    // A socket's path may have only about a hundred bytes.
    const short = process.platform === "linux" ? `/proc/self/fd/${fd}` : folder;
    const own = `${id}.${randomId(6)}`;
    const server = createServer((socket) => socket.destroy()).unref();
    const release = (): void => {
      server.close();
      closeSync(fd);
    };
    try {
      await once(server.listen({ path: `${short}/${own}`, exclusive: true }), "listening");
      if (!contested) return release;
      const rivals = readdirSync(folder).filter((name) => name.startsWith(`${id}.`) && name !== own);
      const alive = await Promise.all(rivals.map((name) => isAlive(`${short}/${name}`)));
      // A rival may have taken this socket for dead in the instant before it listened.
      if (!alive.includes(true) && existsSync(`${folder}/${own}`)) return release;
    } catch (error) {
      release();
      throw error;
    }
    release();
  }
  return undefined;
}

async function isAlive(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    if (codeOf(error) === "ECONNREFUSED") rmSync(path, { force: true });
    return !/^(ECONNREFUSED|ENOENT)$/.test(codeOf(error));
  } finally {
    socket.destroy();
  }
}
