import type { Folders } from "../config/folders.js";
import type { Host } from "../config/host.js";
import type { Secrets } from "../config/secrets.js";
import { Http, type Proxies } from "../system/http.js";
import { Catalogue } from "./catalogue.js";
import { chatProtocol } from "./chat/chat-protocol.js";
import { Connection } from "./connection.js";
import type { Protocol } from "./protocol.js";

/** The connections and the catalogue of one host, which many runs can share. It holds nothing open until it is used, and whoever makes it closes it. */
export class HostClient {
  readonly http: Http;
  readonly connection: Connection;
  readonly catalogue: Catalogue;
  readonly protocol: Protocol = chatProtocol;

  constructor({
    host,
    proxies,
    secrets,
    folders,
  }: {
    host: Host;
    proxies: Proxies;
    secrets: Secrets;
    folders: Folders;
  }) {
    this.http = new Http(proxies);
    this.connection = new Connection(host, this.http, secrets);
    this.catalogue = new Catalogue(this.connection, folders.cache);
  }

  close(): Promise<void> {
    return this.http.close();
  }
}
