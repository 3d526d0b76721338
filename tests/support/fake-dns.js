import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';

// Loaded with --import. While FAKE_DNS holds JSON of names and their addresses, no other name resolves.
const { lookup } = dns;
dns.lookup = (name, options, done) => {
  if (name === '127.0.0.1' || !process.env.FAKE_DNS) return lookup(name, options, done);
  const addresses = JSON.parse(process.env.FAKE_DNS)[name];
  const found = addresses?.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
  setImmediate(() => {
    if (!found) done(Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: 'ENOTFOUND' }));
    else if (options.all) done(null, found);
    else done(null, found[0].address, found[0].family);
  });
};
syncBuiltinESMExports();
