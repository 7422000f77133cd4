// Serves the reference MCP server over streamable HTTP on loopback. Its own launcher would listen on every interface.
import { Server } from "node:net";

const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(this.address().port));
};
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
