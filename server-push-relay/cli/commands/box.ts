import { Command } from 'commander';
import { DEFAULT_GURTOS_URL, isPairingLink } from '../../boxes/gurtos/link.ts';
import type { BoxDetails, BoxList } from '../../protocol/box.ts';
import { NodError } from '../../protocol/errors.ts';
import { visibleLine } from '../../protocol/text.ts';
import { boxAddress, dataOption, path, setting } from '../options.ts';
import { pick } from '../pick.ts';
import { printJson, printTable } from '../print.ts';
import { localRelay } from '../relay-link.ts';

const addressOrLink = (text: string) => (isPairingLink(text) ? text : boxAddress(text));

export function boxCommand() {
  const command = new Command('box').description('add, list or remove boxes, with no restart');
  command
    .command('add')
    .description('watch another tole, or pair with a GurtOS box (again, if it was paired before)')
    .argument(
      '[address]',
      'such as 127.0.0.1:7802 or unix:/run/tole.sock, or a GurtOS pairing link in quotes',
      addressOrLink,
    )
    .option('--code <code>', `a GurtOS pairing code; the address is then ${DEFAULT_GURTOS_URL} unless given`)
    .option('--name <name>', 'what to call it in the app')
    .addOption(setting('--token-file <file>', "a file holding tole's token; or set TOLE_SERVE_TOKEN", path))
    .addOption(setting('--tole-user <user>', 'use HTTP Basic, with the token as the password'))
    .addOption(dataOption())
    .action(async (address, { data, name, code, tokenFile, toleUser }) => {
      if (!address && !code)
        throw new NodError(
          'invalid',
          "Give a tole's address, a GurtOS pairing link, or --code with a GurtOS code.",
        );
      const request = {
        url: address ?? DEFAULT_GURTOS_URL,
        code,
        name,
        tokenFile,
        user: toleUser,
        token: process.env.TOLE_SERVE_TOKEN?.trim() || undefined,
      };
      const { box } = await localRelay(data)<{ box: BoxDetails }>('POST', '/api/boxes', request);
      console.log(visibleLine(`Added ${box.name}, which is ${box.status}. ${box.problem ?? ''}`.trim()));
    });
  command
    .command('list', { isDefault: true })
    .description('list the boxes and their health')
    .option('--json', 'print JSON')
    .addOption(dataOption())
    .action(async ({ data, json }) => {
      const { boxes } = await localRelay(data)<BoxList>('GET', '/api/boxes');
      if (json) return printJson({ boxes });
      printTable(
        ['ID', 'NAME', 'KIND', 'ADDRESS', 'STATUS'],
        boxes.map(({ id, name, kind, url, status, problem }) => [
          id,
          name,
          kind,
          url ?? 'built in',
          problem ? `${status}: ${problem}` : status,
        ]),
      );
    });
  command
    .command('remove')
    .description('stop watching a box; its pending approvals are withdrawn here and stay pending there')
    .argument('<box>', 'its id or name')
    .addOption(dataOption())
    .action(async (typed, { data }) => {
      const relay = localRelay(data);
      const { id, name } = pick((await relay<BoxList>('GET', '/api/boxes')).boxes, typed, 'box');
      await relay('DELETE', `/api/boxes/${id}`);
      console.log(`Removed ${name}.`);
    });
  return command;
}
