import type { Folders } from "../config/folders.js";
import type { Host } from "../config/host.js";
import type { Secrets } from "../config/secrets.js";
import { Http, type Proxies } from "../system/http.js";
import { Catalogue } from "./catalogue.js";
import { Connection } from "./connection.js";
import type { Dialect } from "./protocol.js";

interface ClientSetup {
  host: Host;
  headers: Record<string, string>;
  proxies: Proxies;
  secrets: Secrets;
  folders: Folders;
  dryRun?: boolean;
}

/** The connections and the catalogue of one host, which many runs can share. It holds nothing open until it is used, and whoever makes it closes it. */
export class HostClient {
  readonly http: Http;
  readonly connection: Connection;
  readonly catalogue: Catalogue;
  /** Nothing may be sent. */
  readonly dryRun: boolean;
  /** By model: what has worked for one run, so that the next is not refused in the same way. */
  readonly dialects = new Map<string, Dialect>();

  constructor({ host, headers, proxies, secrets, folders, dryRun = false }: ClientSetup) {
    this.http = new Http(proxies);
    this.connection = new Connection(host, headers, this.http, secrets);
    this.catalogue = new Catalogue(this.connection, folders.cache, dryRun);
    this.dryRun = dryRun;
  }

  close(): Promise<void> {
    return this.http.close();
  }
}
