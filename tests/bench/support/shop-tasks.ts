import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Call } from '../../support/agents/wires.ts';

const TOOLS = join(import.meta.dirname, '../../../node_modules/.bin');

const files = {
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({
    name: 'shop',
    type: 'module',
    scripts: { test: 'node --test', lint: 'biome lint src test', typecheck: 'tsc -p .' },
  }),
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      allowJs: true,
      checkJs: true,
      noEmit: true,
      strict: false,
      lib: ['es2022'],
      types: [],
    },
    include: ['src'],
  }),
  'README.md': '# Shop\n\n## Cart\n\n`total(items)` gives the price in cents.\n',
  'CHANGELOG.md': '# Changelog\n\n## Unreleased\n',
  'src/money.js': `export const format = (cents) => '$'.concat((cents / 100).toFixed(2));\n`,
  'src/cart.js': `export function total(items) {
  const sum = items.reduce((cents, item) => cents + item.cents * item.count, 0);
  return sum;
}
`,
  'src/receipt.js': `import { total } from './cart.js';
import { format } from './money.js';

export function receipt(items) {
  const lines = items.map((item) => [item.name, format(item.cents * item.count)].join(' '));
  lines.push('Total '.concat(format(total(items))));
  return lines;
}
`,
  'test/cart.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

const items = [{ name: 'Tea', cents: 333, count: 3 }];

test('adds up', () => assert.equal(total(items), 999));
`,
};

/** A small project with one commit, whose tests, linter and type checker are real. */
export function makeShop(cwd: string, env: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  for (const tool of ['biome', 'tsc'])
    symlinkSync(realpathSync(join(TOOLS, tool)), join(cwd, 'node_modules/.bin', tool));
  const git = (...args: string[]) => execFileSync('git', args, { cwd, env, encoding: 'utf8' }).trim();
  git('config', '--global', 'user.name', 'Bench');
  git('config', '--global', 'user.email', 'bench@example.com');
  git('add', '-A');
  git('commit', '-m', 'Start the shop');
  return git;
}

export type Task = { prompt: string; calls: Call[]; answer: string; commit: string };

/**
 * Two pieces of work in that project, as a model goes about them: it looks round, makes mistakes, tries things out,
 * and never gives a command in quite the same way. They are a workload, so do not fit them to what rules cover.
 */
export function shopTasks(folder: string): Task[] {
  const onFile = (name: string, path: string, input = {}): Call => ({
    name,
    input: { file_path: join(folder, path), ...input },
  });
  const read = (path: string) => onFile('Read', path);
  const write = (path: string, content: string) => onFile('Write', path, { content });
  const edit = (path: string, old_string: string, new_string: string) =>
    onFile('Edit', path, { old_string, new_string });
  const run = (command: string, description: string, timeout?: number): Call => ({
    name: 'Bash',
    input: { command, description, timeout },
  });
  /** One reply: its words, and the calls that it makes at once. */
  const say = (words: string, first: Call, ...alongside: Call[]) => [
    { ...first, words, alongside },
    ...alongside,
  ];

  const discounts = [
    say(
      'I will look at the project first.',
      run('git status && git log --oneline -5', 'Check the repository'),
      run('ls src test', 'List the sources'),
    ),
    say(
      'Now the code that prices a cart.',
      ...(['src/cart.js', 'src/receipt.js', 'test/cart.test.js', 'package.json'].map(read) as [Call]),
    ),
    say(
      'Let me see that the tests pass before I change anything.',
      run('npm test 2>&1 | tail -20', 'Run the test suite'),
    ),
    say(
      'They do. I will work on a branch.',
      run('git checkout -b discount-codes', 'Create a feature branch'),
    ),
    say(
      'The codes get a module of their own.',
      write(
        'src/discounts.js',
        `const CODES = { SAVE10: 10, HALF: 50 };

export function discount(cents, code) {
  const percent = CODES[code];
  return (cents * percent) / 100;
}
`,
      ),
    ),
    say(
      'Now the cart can use it.',
      edit(
        'src/cart.js',
        'export function total(items) {',
        "import { discount } from './discounts.js';\n\nexport function total(items, code) {",
      ),
      edit('src/cart.js', 'return sum;', 'return sum - discount(sum, code);'),
    ),
    say(
      'And tests for the new module.',
      write(
        'test/discounts.test.js',
        `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discount } from '../src/discounts.js';

test('takes a percentage', () => assert.equal(discount(1000, 'SAVE10'), 100));
test('rounds to whole cents', () => assert.equal(discount(999, 'SAVE10'), 100));
test('ignores an unknown code', () => assert.equal(discount(1000, 'NOPE'), 0));
`,
      ),
    ),
    say('Running the new tests.', run('npm test -- test/discounts.test.js', 'Run the discount tests')),
    say(
      'Two fail. Let me see what it really returns.',
      run(
        `node -e "import('./src/discounts.js').then(m => console.log(m.discount(999, 'SAVE10'), m.discount(1000, 'NOPE')))"`,
        'Print the failing values',
      ),
    ),
    say(
      'An unknown code gives NaN. It should take nothing off.',
      edit('src/discounts.js', 'CODES[code];', 'CODES[code] ?? 0;'),
    ),
    say(
      'Trying again.',
      run('npm test -- test/discounts.test.js 2>&1 | tail -30', 'Re-run the discount tests', 60_000),
    ),
    say(
      'Only the rounding is left.',
      edit(
        'src/discounts.js',
        'return (cents * percent) / 100;',
        'return Math.round((cents * percent) / 100);',
      ),
    ),
    say(
      'That should be all three.',
      run('npm test -- test/discounts.test.js 2>&1 | grep -E "^# (pass|fail)"', 'Count passes and failures'),
    ),
    say(
      'The receipt has to pass the code on, too.',
      edit('src/receipt.js', 'receipt(items) {', 'receipt(items, code) {'),
      edit('src/receipt.js', 'total(items)', 'total(items, code)'),
    ),
    say(
      'A test for the cart as a whole.',
      edit(
        'test/cart.test.js',
        '999));',
        "999));\ntest('applies a code', () => assert.equal(total(items, 'SAVE10'), 899));",
      ),
    ),
    say('Checking the cart.', run('npm test -- test/cart.test.js', 'Run the cart tests')),
    say(
      'Now the linter and the types.',
      run('npm run lint', 'Run the linter'),
      run('npm run typecheck 2>&1 | head -40', 'Check types', 120_000),
    ),
    say('Both are clean. The docs are next.', read('README.md'), read('CHANGELOG.md')),
    say(
      'I will describe the new argument.',
      edit(
        'README.md',
        '`total(items)` gives the price in cents.',
        '`total(items, code)` gives the price in cents, less any discount.',
      ),
      edit('CHANGELOG.md', '## Unreleased\n', '## Unreleased\n\n- Discount codes.\n'),
    ),
    say(
      'One last run of everything.',
      run('npm test 2>&1 | tail -12 && npm run lint', 'Run all tests and the linter', 180_000),
    ),
    say('All green. Let me review the change.', run('git diff --stat', 'Summarise the change')),
    say('Committing.', run('git add -A && git commit -m "Add discount codes"', 'Commit the change')),
  ];

  const currencies = [
    say(
      'Let me find where money is formatted.',
      run('grep -rn "format" src test', 'Find uses of format'),
      run('git log --oneline -3', 'Show recent commits'),
    ),
    say(
      'It is all in two files.',
      ...(['src/money.js', 'src/receipt.js', 'README.md', 'CHANGELOG.md'].map(read) as [Call]),
    ),
    say('First, a baseline.', run('npm test', 'Run the tests for a baseline', 120_000)),
    say(
      'I want to see what Intl gives here before I rely on it.',
      run(
        `node -p "new Intl.NumberFormat('en-US', { style: 'currency', currency: 'JPY' }).format(1200)"`,
        'Try Intl with yen',
      ),
    ),
    say(
      'Good. Tests first.',
      write(
        'test/money.test.js',
        `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { format } from '../src/money.js';

test('dollars by default', () => assert.equal(format(123456), '$1,234.56'));
test('euros', () => assert.equal(format(500, 'EUR'), '€5.00'));
test('yen have no cents', () => assert.equal(format(1200, 'JPY'), '¥1,200'));
`,
      ),
    ),
    say(
      'They should fail for now.',
      run('npm test -- test/money.test.js 2>&1 | tail -25', 'Confirm that the new tests fail'),
    ),
    say(
      'They do. Now the formatter.',
      write(
        'src/money.js',
        `export function format(cents, currency = 'USD') {
  const formatter = new Intl.NumberFormat('en-US', { style: 'currency', currency });
  return formatter.format(cents / 100);
}
`,
      ),
    ),
    say(
      'Running them again.',
      run('npm test -- test/money.test.js 2>&1 | grep -A 12 "not ok"', 'Show the failing tests'),
    ),
    say(
      'Yen are divided by 100, though they have no minor unit.',
      edit(
        'src/money.js',
        'return formatter.format(cents / 100);',
        'const digits = formatter.resolvedOptions().maximumFractionDigits;\n  return formatter.format(cents / 10 ** digits);',
      ),
    ),
    say(
      'Just that test.',
      run('npm test -- --test-name-pattern=yen test/money.test.js', 'Run the yen test', 30_000),
    ),
    say(
      'It passes. The receipt needs the currency in three places.',
      edit('src/receipt.js', 'receipt(items, code) {', 'receipt(items, code, currency) {'),
      edit('src/receipt.js', 'item.count)]', 'item.count, currency)]'),
      edit('src/receipt.js', 'total(items, code))', 'total(items, code), currency)'),
    ),
    say(
      'It has no test yet, so I will add one.',
      write(
        'test/receipt.test.js',
        `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receipt } from '../src/receipt.js';

const items = [{ name: 'Tea', cents: 400, count: 2 }];

test('in euros', () => assert.deepEqual(receipt(items, 'HALF', 'EUR'), ['Tea €8.00', 'Total €8.00']));
`,
      ),
    ),
    say(
      'Running both files.',
      run(
        'npm test -- test/receipt.test.js test/money.test.js 2>&1 | tail -40',
        'Run the receipt and money tests',
      ),
    ),
    say(
      'My expectation forgot the discount. The code is right.',
      edit('test/receipt.test.js', 'Total €8.00', 'Total €4.00'),
    ),
    say('Again.', run('npm test -- test/receipt.test.js', 'Re-run the receipt test')),
    say(
      'The parameter is no longer always cents, so I will rename it.',
      run("sed -i 's/cents/minorUnits/g' src/money.js", 'Rename the parameter'),
    ),
    say(
      'Checking types and lint.',
      run('npx tsc -p . --pretty false', 'Type-check the project', 120_000),
      run('npm run lint 2>&1 | tail -15', 'Lint'),
    ),
    say(
      'Clean. Now the docs.',
      edit(
        'README.md',
        '## Cart',
        "## Money\n\n`format(amount, 'EUR')` takes minor units and any ISO currency.\n\n## Cart",
      ),
      edit('CHANGELOG.md', '- Discount codes.\n', '- Discount codes.\n- Receipts in any currency.\n'),
    ),
    say(
      'The whole suite once more.',
      run('npm run typecheck && npm test 2>&1 | tail -8', 'Final check', 180_000),
    ),
    say('Everything passes.', run('git status --short', 'List the changed files')),
    say('Staging what I changed.', run('git add src test README.md CHANGELOG.md', 'Stage the changes')),
    say(
      'And the commit.',
      run(
        `git commit -m "$(cat <<'EOF'\nShow receipts in any currency\n\nIntl knows how many minor units each one has.\nEOF\n)"`,
        'Commit the currency support',
      ),
    ),
  ];

  return [
    {
      prompt: 'Add discount codes to the cart, with tests, and commit it',
      calls: discounts.flat(),
      answer:
        'The cart and the receipt now take a discount code. Tests, lint and types pass, and it is committed.',
      commit: 'Add discount codes',
    },
    {
      prompt: 'Receipts should work in euros and yen too. Commit when it is done',
      calls: currencies.flat(),
      answer: 'Receipts now take any currency, including those with no minor unit. It is committed.',
      commit: 'Show receipts in any currency',
    },
  ];
}
