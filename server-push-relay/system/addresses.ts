import { BlockList, isIPv4, isIPv6 } from 'node:net';

// From IANA's special-purpose registries, plus multicast and the reserved top of IPv4.
const SPECIAL_V4 = [
  ['0.0.0.0', 8],
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['127.0.0.0', 8],
  ['169.254.0.0', 16],
  ['172.16.0.0', 12],
  ['192.0.0.0', 24],
  ['192.0.2.0', 24],
  ['192.88.99.0', 24],
  ['192.168.0.0', 16],
  ['198.18.0.0', 15],
  ['198.51.100.0', 24],
  ['203.0.113.0', 24],
  ['224.0.0.0', 3],
] as const;
const SPECIAL_V6 = [
  ['2001::', 23],
  ['2001:db8::', 32],
  ['2002::', 16],
  ['3fff::', 20],
] as const;
// An IPv6-only host reaches IPv4 through this prefix, so the IPv4 address inside is what counts.
const NAT64 = '64:ff9b::';

const special = new BlockList();
for (const [network, prefix] of SPECIAL_V4) {
  special.addSubnet(network, prefix, 'ipv4');
  special.addSubnet(NAT64 + network, 96 + prefix, 'ipv6');
}
for (const [network, prefix] of SPECIAL_V6) special.addSubnet(network, prefix, 'ipv6');

const routableV6 = new BlockList();
routableV6.addSubnet('2000::', 3, 'ipv6');
routableV6.addSubnet(NAT64, 96, 'ipv6');

export function isPublicAddress(address: string): boolean {
  if (isIPv4(address)) return !special.check(address, 'ipv4');
  return isIPv6(address) && routableV6.check(address, 'ipv6') && !special.check(address, 'ipv6');
}

/** What the DNS of Clash, Surge and their like answers for every name, to route the connection by name later. */
export const isFakeAddress = (address: string) => /^198\.1[89]\./.test(address);

export const FAKE_IP = {
  cause: 'has a fake IP (198.18.0.0/15), as from Clash or Surge.',
  fix: "Start the relay with HTTPS_PROXY set to that program's HTTP port, such as http://127.0.0.1:7890.",
};
