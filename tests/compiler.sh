# shellcheck shell=bash
# A host compiler that notes its calls and can misbehave. Source this after lib.sh, and use --host-cxx "$SPY".
# It is g++, except that a file $SCRATCH/spy.fault is run as shell before each call that is not a probe.
SPY=$SCRATCH/spy/g++
mkdir -p "$SCRATCH/spy"
cat >"$SPY" <<EOF
#!/bin/sh
case "\$*" in
*.cu* | *.o\ *)
    echo "\$*" >>"$SCRATCH/spy.log"
    [ ! -f "$SCRATCH/spy.fault" ] || . "$SCRATCH/spy.fault"
    ;;
esac
exec \${SPY_REAL:-g++} "\$@"
EOF
chmod +x "$SPY"

# spy_calls [PATTERN]: how many calls match since the last `spy_forget`.
spy_calls() { grep -c -e "${1:-.}" "$SCRATCH/spy.log"; }
spy_forget() { : >"$SCRATCH/spy.log"; }
spy_forget
