import { defineConfig } from 'vite';

export default defineConfig({
  publicDir: false,
  build: {
    ssr: 'server-push-relay/cli/nod.ts',
    outDir: 'dist/relay',
    target: 'node20',
    license: { fileName: 'licenses.md' },
    rolldownOptions: { output: { chunkFileNames: '[name]-[hash].js' } },
  },
  // Bundled, packages start faster and need no install. A native one cannot be.
  ssr: { noExternal: true, external: ['better-sqlite3'], resolve: { mainFields: ['module', 'main'] } },
});
