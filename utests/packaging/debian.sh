#!/bin/bash
# Makes the Debian package, and uses what it holds without installing it on the system.
. "$(dirname "$0")/common.sh"
cpack --config "$build/CPackConfig.cmake" -B "$work/package"
package=$(echo package/cruller_*.deb)
dpkg-deb --extract "$package" root
expect usr ls root
mv root/usr "$prefix"
check_prefix

expect "cruller $(dpkg-deb --field "$package" Version)" "$prefix/bin/cruller" --version
expect root/root sh -c "dpkg-deb --contents $package | cut -d ' ' -f 2 | sort -u"
dpkg-deb --info "$package" postinst | grep ldconfig
expect "$(du -sk --apparent-size "$prefix" | cut -f 1)" dpkg-deb --field "$package" Installed-Size

# It depends on the packages of the libraries that it loads, and on no others.
dpkg-deb --field "$package" Depends | tr , '\n' | awk '{ print $1 }' | sort -u >declared
sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' links | grep -v libcruller | while read -r name; do
  dpkg-query --search "*/$(cc -print-multiarch)/$name" | cut -d : -f 1
done | sort -u | diff - declared
