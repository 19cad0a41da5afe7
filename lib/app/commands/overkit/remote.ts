export { default } from "../fleet/remote.ts";
