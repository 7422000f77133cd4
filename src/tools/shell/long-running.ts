const SERVERS = [
  /(npm|pnpm|yarn|bun) (run )?(dev|start|serve|watch|preview)/,
  /(next|nuxt|astro|wrangler) (dev|start)|ng serve|vite (dev|serve|preview)|vite(?=$| -)/,
  /nodemon|serve|http-server|live-server|(tsc|webpack|node|tsx) .*--watch/,
  /python[\d.]* (-m http\.server|manage\.py runserver)|(python[\d.]* -m )?(uvicorn|gunicorn|flask( .*)? run|streamlit run)/,
  /(bin\/)?rails (s|server)|php -S|(hugo|jekyll|mkdocs) server?|cargo watch|tail -[fF]/,
];

const SERVER = new RegExp(`^(${SERVERS.map(({ source }) => source).join("|")})( |$)`);

/** Whether a command, as a whole, is one that runs until it is stopped. */
export function isServer(command: string): boolean {
  const core = command
    .trim()
    .replace(/^cd \S+ && /, "")
    .replace(/^(\w+=\S* )*(npx (-y )?)?/, "")
    .replace(/ 2>&1$/, "");
  return !/[;&|\n`]|\$\(/.test(core) && SERVER.test(core);
}
