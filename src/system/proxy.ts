import { BlockList, isIP } from "node:net";
import type { Dispatcher } from "undici";
import connect from "undici/lib/api/api-connect.js";
import Client from "undici/lib/dispatcher/client.js";
import ProxyAgent from "undici/lib/dispatcher/env-http-proxy-agent.js";
import { startError } from "../core/endings.js";

const LOOPBACK = ["127.0.0.0/8", "::1/128", "0.0.0.0/32"];

/** A dispatcher that follows the proxy settings, or undefined for an address that is reached directly. */
export function proxyFor(url: URL, settings: Record<string, string>, timeouts: object): Dispatcher | undefined {
  if (isDirect(url.hostname.replace(/^\[|\]$/g, ""), settings.noProxy ?? "")) return undefined;
  try {
    return new ProxyAgent({
      ...timeouts,
      ...settings,
      // Most proxies refuse to tunnel plain HTTP, so only HTTPS is tunnelled.
      proxyTunnel: false,
      // A tunnel needs the method that undici's index would have added.
      clientFactory: (origin, options) => Object.assign(new Client(origin, options), { connect }),
    });
  } catch {
    throw startError("config", "HTTP_PROXY or HTTPS_PROXY is not a proxy URL.", "Write it like http://proxy:3128.");
  }
}

/** undici matches the names in NO_PROXY, but knows neither loopback nor ranges of addresses. */
export function isDirect(hostname: string, noProxy: string): boolean {
  const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
  if (!isIP(hostname)) return /(^|\.)localhost\.?$/.test(hostname);
  const ranges = new BlockList();
  for (const entry of [...LOOPBACK, ...noProxy.split(/[\s,]+/)]) {
    const [address = "", bits] = entry.split("/");
    const isRange = isIP(address) && /^\d+$/.test(bits ?? "") && Number(bits) <= (isIP(address) === 6 ? 128 : 32);
    if (isRange) ranges.addSubnet(address, Number(bits), family(address));
  }
  return ranges.check(hostname, family(hostname));
}
