import { defineConfig, type Plugin } from 'vite';

/** An agent waits for its hook to start, and Node's loader of ES modules alone would add half of Node's own start. */
const asCommonJs: Plugin = {
  name: 'as-commonjs',
  // system/mask/library.ts requires these by name, when it first needs them.
  buildStart() {
    this.emitFile({ type: 'chunk', id: '#secret-rules', fileName: 'secret-rules.js' });
  },
  generateBundle() {
    const manifest = { type: 'commonjs', imports: { '#secret-rules': './secret-rules.js' } };
    this.emitFile({ type: 'asset', fileName: 'package.json', source: `${JSON.stringify(manifest)}\n` });
  },
};

export default defineConfig({
  publicDir: false,
  logLevel: 'warn',
  plugins: [asCommonJs],
  build: {
    ssr: 'server-push-relay/cli/nod.ts',
    outDir: 'dist/relay',
    target: 'node20',
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      output: {
        format: 'cjs',
        strict: true,
        // Less to read at each start, and to keep in memory. Names stay, for stack traces.
        minify: { compress: true, mangle: false, codegen: { asciiOnly: true } },
        entryFileNames: '[name].js',
        chunkFileNames: '[name]-[hash].js',
        // All that Claude Code's hook needs for a command is one file.
        codeSplitting: { groups: [{ name: 'hook', test: /relay[\\/]agents[\\/](claude[\\/])?hook\.ts$/ }] },
      },
    },
  },
  // Bundled, packages start faster and need no install. SQLite is native, so store/sqlite.ts finds it at run time.
  ssr: { noExternal: true, resolve: { mainFields: ['module', 'main'] } },
});
