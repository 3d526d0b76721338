#!/usr/bin/env bash
# Writes the samples beside it again, from one change as git, GNU diff, Subversion and Mercurial print it.
set -eu
out=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work LC_ALL=C.UTF-8 TZ=UTC GIT_CONFIG_NOSYSTEM=1 HGRCPATH='' HGUSER=Test
git config --global user.name Test
git config --global user.email test@example.com
git config --global init.defaultBranch main
git config --global protocol.file.allow always

# The status of diff is 1 when files differ.
keep() { "${@:2}" >"$out/$1.diff" || [ $? = 1 ]; }
before() {
  printf '%s\n' one two three '-- four' 5 6 7 8 9 10 11 12 13 >app.txt
  echo Suppe >'Menü a.md'
  echo bye >gone.txt
  printf '\0old' >logo.png
  echo true >run.sh
  seq 100 120 >old.txt
}
after() {
  printf '%s\n' one 2 three '++ four' 5 6 7 8 9 10 11 12 13 14 >app.txt
  printf 'Suppe\nSalat' >'Menü a.md'
  echo hello >new.txt
  printf '\0new' >logo.png
  : >empty
}
two=('Menü a.md' app.txt)

git init -q git && cd git
before && git add -A && git commit -qm First
after && rm gone.txt && chmod +x run.sh && mv old.txt 'né.txt' && git add -A
keep git git diff HEAD
keep git-binary git diff HEAD --binary
keep git-no-prefix git diff HEAD --no-prefix
keep git-mnemonic git -c diff.mnemonicPrefix=true diff --cached
keep git-prefixes git diff HEAD --src-prefix=before/ --dst-prefix=after/
keep git-colour git diff HEAD --color
keep git-reversed git diff HEAD -R -- "${two[@]}"
keep git-no-context git -c core.quotePath=false diff HEAD -U0 -- "${two[@]}"
keep git-words git diff HEAD --word-diff -- "${two[@]}"
keep git-words-porcelain git diff HEAD --word-diff=porcelain -- "${two[@]}"
keep git-words-colour git diff HEAD --color-words -- "${two[@]}"
keep git-deleted-unseen git diff HEAD -D -- gone.txt
git commit -qm Second -m '- one point
+ another'
keep git-show git show --stat -p -- "${two[@]}"
keep git-log git log -p --oneline -- "${two[@]}"
keep git-graph git log -p --graph -- "${two[@]}"
keep git-mail git format-patch --stdout --root HEAD -- "${two[@]}"
cp né.txt copy.txt && git add -A
keep git-copy git diff HEAD -C -C
git commit -qm Copy && git checkout -qb side && echo side >new.txt && git commit -qam Side
git checkout -q main && echo main >new.txt && git commit -qam Main
git merge side >/dev/null || keep git-conflict git diff
keep git-unmerged git diff --cached
echo both >new.txt && git commit -qam Merge
keep git-merge git show
git init -q ../lib && git -C ../lib commit -qm First --allow-empty
git submodule -q add ../lib lib && git commit -qm Library && git -C lib commit -qm Second --allow-empty
echo more >>app.txt
keep git-submodule git diff
keep git-submodule-log git diff --submodule=log
cd ..

mkdir old new && (cd old && before) && (cd new && before && after && rm gone.txt)
keep gnu-unified diff -ru old new
keep gnu-new-files diff -ruN old new
keep gnu-context diff -rcN old new
keep gnu-normal diff -rN old new
keep gnu-two-files diff -u old/app.txt new/app.txt
keep git-two-files git diff --no-index old/app.txt new/app.txt

svnadmin create repo && svn -q checkout "file://$work/repo" svn && cd svn
before && svn -q add ./* && svn -q commit --username test -m First && svn -q update
after && svn -q add new.txt empty && svn -q rm gone.txt
svn -q propset svn:executable on run.sh && svn -q propset note $'a\nb' app.txt
keep svn svn diff
keep svn-git svn diff --git
svn -q commit --username test -m Second
keep svn-log svn log --diff -r 2:1 app.txt
cd ..

hg init hg && cd hg
before && hg -q commit -Am First
after && hg -q add && hg rm gone.txt && chmod +x run.sh && hg mv old.txt né.txt
keep hg hg diff
keep hg-git hg diff --git
keep hg-colour hg diff --color always "${two[@]}"
hg commit -m Second
keep hg-export hg export
