import { once } from "node:events";
import { createServer, request } from "node:http";

/** A forward proxy on loopback that relays plain HTTP and hangs up on tunnels. To it, host.test is this machine. */
export async function startProxy() {
  const seen = [];
  const server = createServer((incoming, response) => {
    seen.push(incoming.url);
    const { method, headers } = incoming;
    incoming.pipe(
      request(incoming.url.replace("//host.test", "//127.0.0.1"), { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ),
    );
  });
  server.on("connect", (_, socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, seen, address: `127.0.0.1:${server.address().port}` };
}
