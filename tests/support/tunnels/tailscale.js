// Stands in for the tailscale command of v1.102. tests/tailscale/ runs the real one.
import { openEdge, sharedFiles } from './edge.js';

const [folder, ...args] = process.argv.slice(2);
const files = sharedFiles(folder);
const { daemon, backend, name, caps, operator, config } = files.read('state');
const live = files.read('live');
const [command, , target] = args;

function fail(text) {
  console.error(text);
  process.exit(1);
}

const printJson = (value) => console.log(JSON.stringify(value, null, 2));

if (!daemon)
  fail(
    "failed to connect to local tailscaled; it doesn't appear to be running (sudo systemctl start tailscaled ?)",
  );
console.error('Warning: client version "1.102.5" != tailscaled server version "1.102.4"');

if (command === 'status') {
  const isKnown = backend !== 'NeedsLogin';
  const CapMap = caps.length > 0 ? Object.fromEntries(caps.map((cap) => [cap, null])) : undefined;
  printJson({
    BackendState: backend,
    TailscaleIPs: isKnown ? ['100.64.0.1'] : null,
    Self: isKnown ? { DNSName: `${name}.`, CapMap } : { DNSName: '' },
  });
} else if (args.join(' ') === 'serve status --json') {
  const session = live && {
    TCP: { 443: { HTTPS: true } },
    Web: { [`${live.host}:443`]: { Handlers: { '/': { Proxy: live.target } } } },
  };
  printJson({ ...config, Foreground: session && { '5e55104': session } });
} else if (!/^(serve|funnel) --https=443 http:\S+$/.test(args.join(' '))) {
  fail(`The stand-in does not know: ${args.join(' ')}`);
} else if (!caps.includes('https') || (command === 'funnel' && !caps.includes('funnel'))) {
  console.log(
    `\n${command === 'funnel' ? 'Funnel' : 'Serve'} is not enabled on your tailnet.\nTo enable, visit:\n`,
  );
  setInterval(() => {}, 60_000);
} else if (!operator) {
  fail(
    `sending serve config: Access denied: serve config denied\n\nUse 'sudo tailscale ${args.join(' ')}'.\nTo not require root, use 'sudo tailscale set --operator=$USER' once.`,
  );
} else if (live || config.TCP?.[443]) {
  fail('sending serve config: updating config: listener already exists for port 443');
} else {
  const where = command === 'funnel' ? 'on the internet' : 'within your tailnet';
  openEdge(
    files,
    { command, host: name, target },
    (caller) => caller,
    () =>
      console.log(`Available ${where}:\n\nhttps://${name}/\n|-- proxy ${target}\n\nPress Ctrl+C to exit.`),
  );
}
