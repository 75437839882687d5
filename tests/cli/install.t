#!/bin/bash
# What `make install`, the archive and the .deb hold. tests/slow/install.t runs them with the checkout gone.
. "$(dirname "$0")/../lib.sh"

in_checkout() { run make --silent -C "$ROOT" "$@"; }

in_checkout install DESTDIR="$SCRATCH/stage dir" PREFIX=/opt/ap
exits "make install" 0
in_checkout deb DIST="$SCRATCH/dist"
exits "make dist and make deb" 0
mv 'stage dir' staged
mkdir unpacked
tar -C unpacked -xzf dist/archproof-*.tar.gz
dpkg-deb --extract dist/archproof_*.deb deb

for prefix in staged/opt/ap unpacked/archproof deb/usr; do
    for folder in kernels matrices integrations scripts/slurm; do
        ok "$prefix has $folder" diff -r "$ROOT/$folder" "$prefix/share/archproof/$folder"
    done
    is "$prefix has no links" "$(find "$prefix" -type l)" ""
    run "$prefix/bin/archproof" list --commands --toolkit 13.0 --arch sm_80 --kernel 'atomics/*'
    has "$prefix uses its own corpus" "$out" "$prefix/share/archproof/kernels"
done

is "the portable program needs only glibc" \
    "$(objdump -p deb/usr/bin/archproof | grep NEEDED | grep -vE ' (lib(c|m|dl|pthread|asan|ubsan)\.so|ld-linux)')" ""
ok "the notices cover GLib" grep -q '^==== glib2.0 ' unpacked/archproof/share/doc/archproof/THIRD-PARTY-NOTICES
ok "and quote its licence" grep -q 'GNU LESSER GENERAL PUBLIC LICENSE' deb/usr/share/doc/archproof/copyright
is "the package's version" "archproof $(dpkg-deb --field dist/archproof_*.deb Version)" "$(archproof --version)"

run groff -man -ww -Tascii -P-cbou staged/opt/ap/share/man/man1/archproof.1
is "the man page has no warnings" "$err" ""
has "it has the commands" "$out" "archproof inspect"
has "their options" "$out" "--require-gpu"
has "and their examples" "$out" "archproof add cuda=12.4 cuda=12.9"

# shellcheck source=packaging/completion.bash
. staged/opt/ap/share/bash-completion/completions/archproof
completions() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _archproof "$1" "${!#}"
    echo "${COMPREPLY[*]}"
}
is "commands complete" "$(completions archproof r)" "run report"
is "options complete" "$(completions archproof run a.cu --tool)" "--toolkit"
is "the rest is left to file names" "$(completions archproof run a)" ""

# Under ~/.local, the installed files share a folder with what `archproof add` installs.
toolkit=staged/opt/ap/share/archproof/cuda-12.9
mkdir "$toolkit"
touch "$toolkit/nvcc" staged/opt/ap/share/archproof/kernels/withdrawn.cu
in_checkout install PREFIX="$SCRATCH/staged/opt/ap"
ok "installing again drops old kernels" test ! -e staged/opt/ap/share/archproof/kernels/withdrawn.cu
in_checkout uninstall PREFIX="$SCRATCH/staged/opt/ap"
is "make uninstall leaves only added toolkits" "$(find staged -type f)" "$toolkit/nvcc"
finish
