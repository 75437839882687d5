# shellcheck shell=bash
# Drives headless Chromium through WebDriver, with real clicks and keys. Source this after lib.sh.

# browser METHOD PATH [JSON]: prints the answer's value.
browser() {
    curl -sS --noproxy '*' --max-time 120 -X "$1" ${3:+-d "$3"} "$browser_url$2" | jq -rc .value
}

browser_start() {
    local port='' options
    HOME=$SCRATCH TMPDIR=$SCRATCH setsid chromedriver --port=0 >driver.log 2>&1 &
    browser_pid=$!
    trap 'kill -KILL -- -$browser_pid; wait 2>/dev/null; rm -rf "$SCRATCH"' EXIT
    until [[ $port ]]; do
        kill -0 $browser_pid || exit 1
        sleep 0.1
        port=$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' driver.log)
    done
    browser_url=http://127.0.0.1:$port/session
    # No name resolves, so the page works offline or not at all.
    options='{"args": ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
        "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1500,1000"]}'
    browser_url+=/$(browser POST '' "{\"capabilities\": {\"alwaysMatch\": {\"goog:chromeOptions\": $options,
        \"goog:loggingPrefs\": {\"browser\": \"ALL\"}}}}" | jq -r .sessionId)
}

browser_open() { browser POST /url "{\"url\": \"file://$PWD/$1\"}" >/dev/null; }
browser_eval() { browser POST /execute/sync "$(jq -n --arg js "return $1" '{script: $js, args: []}')"; }
browser_find() { browser POST /element "$(jq -n --arg css "$1" '{using: "css selector", value: $css}')" | jq -r '.[]'; }
browser_click() { browser POST "/element/$(browser_find "$1")/click" '{}' >/dev/null; }
browser_text() { browser GET "/element/$(browser_find "$1")/text"; }
browser_count() { browser_eval "document.querySelectorAll('$1').length"; }
# browser_type SELECTOR KEYS: KEYS is the inside of a JSON string, with WebDriver's codes for special keys.
browser_type() { browser POST "/element/$(browser_find "$1")/value" "{\"text\": \"$2\"}" >/dev/null; }
