import { defineConfig } from 'vite';

export default defineConfig({
  publicDir: false,
  build: {
    ssr: 'server-push-relay/cli/nod.ts',
    outDir: 'dist/relay',
    target: 'node20',
  },
});
