import './styles/theme.css';
import './styles/base.css';
import './styles/controls.css';
import { render } from 'preact';
import { App } from './shell/app.tsx';
import { followAddress } from './shell/route.ts';
import { start } from './state/start.ts';

followAddress();
void start();
render(<App />, document.getElementById('app') ?? document.body);
