/** What stands on line 2 of a file, and what Nod says of it. Null for a file that the agent takes. */
type Case = [line: string, fault: string | null];

export const BOM = '\ufeff';

/** A file with `line` and Nod's kind of hook, which runs `command` as a session starts. */
export function settingsWith(line: string, command = 'true') {
  const own = `"SessionStart": [{ "hooks": [{ "type": "command", "command": ${JSON.stringify(command)} }] }]`;
  if (line === BOM) return `${BOM}{ "hooks": { ${own} } }`;
  const isEvent = /^"[A-Z]/.test(line);
  return isEvent ? `{ "hooks": {\n${line}\n${own} } }\n` : `{\n${line}\n"hooks": { ${own} } }\n`;
}

const stop = (hook: string) => `"Stop": [{ "hooks": [{ ${hook} }] }],`;

export const claudeCases: Case[] = [
  [BOM, null],
  [
    '"own": "a // b, ]", "env": { "A": 1, "B": null }, "permissions": { "allow": [5], "defaultMode": "manual" },',
    null,
  ],
  ['"Stop": {},', null],
  ['// Mine', 'line 2 has a comment'],
  ['"env": { "A": "1",\n},', 'line 2 has a trailing comma'],
  ['"cleanupPeriodDays": "30",', 'on line 2, "cleanupPeriodDays" must be a number'],
  ['"permissions": { "allow": "Bash" },', 'on line 2, "permissions.allow" must be a list'],
  ['"permissions": { "defaultMode": "defualt" },', '"permissions.defaultMode" must be one of default, '],
];

export const codexCases: Case[] = [
  ['"description": "a // b, ]",', null],
  ['"Unknown": 5,', null],
  [stop('"type": "command", "command": "a", "commandWindows": "a", "timeout": null, "own": 1'), null],
  [BOM, 'line 1 begins with a byte order mark'],
  ['/* Mine */', 'line 2 has a comment'],
  ['"Stop": [{},],', 'line 2 has a trailing comma'],
  ['"$schema": "x",', 'on line 2, "$schema" is a key that it does not know'],
  ['"hooks": {},', 'line 3 has a second "hooks"'],
  ['"Stop": {},', 'on line 2, "hooks.Stop" must be a list'],
  [stop('"type": "http", "url": "x"'), '"hooks.Stop.hooks.type" must be one of command, '],
  [stop('"type": "command"'), 'on line 2, "hooks.Stop.hooks.command" must be text'],
  [stop('"type": "command", "command": "a", "timeout": 5.0'), 'must be a whole number'],
  ...['PreToolUse', 'PermissionRequest', 'PostToolUse', 'PreCompact', 'PostCompact', 'SessionEnd']
    .concat('UserPromptSubmit', 'SubagentStart', 'SubagentStop')
    .map((event): Case => [`"${event}": null,`, `"hooks.${event}" must be a list`]),
];
