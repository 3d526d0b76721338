import { loopbackServer } from '../../support/loopback-server.ts';

const PAGE = `<!doctype html><meta name="viewport" content="width=device-width"><body><script>
  const opening = indexedDB.open('least');
  opening.onupgradeneeded = () => opening.result.createObjectStore('asks').put('Deploy build 1?', 1);
  opening.onsuccess = () => {
    opening.result.transaction('asks').objectStore('asks').get(1).onsuccess = ({ target }) =>
      document.body.append(Object.assign(document.createElement('article'), { textContent: target.result }));
  };
</script>`;

const WORKER = `
  addEventListener('install', (event) => event.waitUntil(caches.open('least').then((cache) => cache.add('/'))));
  addEventListener('fetch', (event) => event.respondWith(caches.match('/')));`;

/** The least that any offline app must do: come from its worker's cache, read one record and show it. */
export async function installLeastApp(context) {
  const { url } = await loopbackServer((request, response) => {
    const [type, body] = request.url === '/sw.js' ? ['text/javascript', WORKER] : ['text/html', PAGE];
    response.writeHead(200, { 'Content-Type': type }).end(body);
  });
  const page = await context.newPage();
  await page.goto(url);
  await page.evaluate(
    "navigator.serviceWorker.register('/sw.js').then(() => navigator.serviceWorker.ready).then(() => {})",
  );
  await page.close();
  return url;
}
