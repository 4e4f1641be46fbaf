/*
 * Defines what PAC scripts may call, runs the script, and returns its answer. Where Netscape's
 * description and browsers differ, this follows browsers. The names in Ex are Microsoft's.
 */
(function (url, host, ownAddresses, script, lookUp) {
    var global = new Function("return this")();
    var found = Object.create(null);

    function split(list) {
        return String(list).split(";").filter(Boolean);
    }

    function firstV4(addresses) {
        return addresses.filter(function (address) { return address.indexOf(":") < 0; })[0];
    }

    /* A string of ones and zeros, or null for what is no address. */
    function bitsOf(text) {
        var isV6 = /^[0-9a-f]*:[0-9a-f:]+$/i.test(text);
        if (!isV6 && !/^\d{1,3}(\.\d{1,3}){3}$/.test(text))
            return null;
        var halves = text.split("::").map(function (half) { return half.split(/[.:]/).filter(Boolean); });
        while (halves[1] && halves[0].length + halves[1].length < 8)
            halves[0].push("0");
        var bits = halves[0].concat(halves[1] || []).map(function (part) {
            return (parseInt(part, isV6 ? 16 : 10) + (isV6 ? 0x10000 : 0x100)).toString(2).slice(1);
        }).join("");
        return bits.length === (isV6 ? 128 : 32) ? bits : null;
    }

    function addressesOf(name) {
        if (typeof name !== "string" || !name)
            return [];
        return bitsOf(name) ? [name] : found[name] || (found[name] = split(lookUp(name)));
    }

    function isBetween(first, value, last) {
        return first <= last ? first <= value && value <= last : first <= value || value <= last;
    }

    /* Takes a closing "GMT" off the arguments, and gives a reader of the present time. */
    function clockFor(words) {
        var now = new Date();
        var zone = words[words.length - 1] === "GMT" && words.pop() ? "UTC" : "";
        return function (part) { return now["get" + zone + part](); };
    }

    function readDatePart(word) {
        var month = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ").indexOf(word);
        return month >= 0 ? {name: "Month", weight: 100, value: month}
            : word < 32 ? {name: "Date", weight: 1, value: Number(word)}
            : {name: "FullYear", weight: 10000, value: Number(word)};
    }

    function sumDate(parts, clock) {
        return parts.reduce(function (sum, part) {
            return sum + part.weight * (clock ? clock(part.name) : part.value);
        }, 0);
    }

    var functions = {
        alert: function () {},
        getClientVersion: function () { return "1.0"; },

        isPlainHostName: function (name) { return !/[.:]/.test(name); },
        dnsDomainIs: function (name, domain) { return String(name).endsWith(domain); },
        dnsDomainLevels: function (name) { return String(name).split(".").length - 1; },
        localHostOrDomainIs: function (name, full) { return (full + ".").startsWith(name + "."); },

        /* Published scripts rely on (a|b) and [0-9], which browsers leave to the regular expression. */
        shExpMatch: function (text, pattern) {
            var spellings = {".": "\\.", "*": ".*", "?": "."};
            var expression = String(pattern).replace(/[.*?]/g, function (sign) { return spellings[sign]; });
            return new RegExp("^" + expression + "$").test(text);
        },

        dnsResolve: function (name) { return firstV4(addressesOf(name)) || null; },
        dnsResolveEx: function (name) { return addressesOf(name).join(";"); },
        isResolvable: function (name) { return Boolean(firstV4(addressesOf(name))); },
        isResolvableEx: function (name) { return addressesOf(name).length > 0; },
        myIpAddress: function () { return firstV4(split(ownAddresses)) || "127.0.0.1"; },
        myIpAddressEx: function () { return split(ownAddresses).join(";"); },

        convert_addr: function (address) { return parseInt(bitsOf(String(address)), 2) | 0; },
        isInNet: function (name, base, mask) {
            var address = bitsOf(String(base)) && bitsOf(String(mask)) && firstV4(addressesOf(name));
            var number = functions.convert_addr;
            return Boolean(address) && ((number(address) ^ number(base)) & number(mask)) === 0;
        },
        isInNetEx: function (name, block) {
            var parts = String(block).split("/");
            var base = bitsOf(parts[0]);
            return Boolean(base) && addressesOf(name).map(bitsOf).some(function (bits) {
                return bits && bits.length === base.length && bits.startsWith(base.slice(0, parts[1]));
            });
        },
        sortIpAddressList: function (list) {
            var addresses = split(String(list).replace(/\s/g, ""));
            return addresses.length > 0 && addresses.every(bitsOf) && addresses.sort(function (a, b) {
                return bitsOf(b).length - bitsOf(a).length || bitsOf(a).localeCompare(bitsOf(b));
            }).join(";");
        },

        weekdayRange: function () {
            var words = [].slice.call(arguments);
            var today = clockFor(words)("Day");
            var days = words.map(function (word) { return "SUN MON TUE WED THU FRI SAT".split(" ").indexOf(word); });
            return days.length > 0 && days.indexOf(-1) < 0 && isBetween(days[0], today, days[days.length - 1]);
        },
        dateRange: function () {
            var words = [].slice.call(arguments);
            var clock = clockFor(words);
            var parts = words.map(readDatePart);
            var half = parts.length / 2;
            var isRange = parts[half] && parts[half].name === parts[0].name;
            var first = isRange ? parts.slice(0, half) : parts;
            return parts.length > 0 &&
                isBetween(sumDate(first), sumDate(first, clock), sumDate(isRange ? parts.slice(half) : parts));
        },
        timeRange: function () {
            var words = [].slice.call(arguments);
            var clock = clockFor(words);
            var half = Math.ceil(words.length / 2);
            function sum(parts) { return parts.reduce(function (total, part) { return 60 * total + Number(part); }, 0); }
            var now = ["Hours", "Minutes", "Seconds"].slice(0, half).map(clock);
            return half > 0 && isBetween(sum(words.slice(0, half)), sum(now), sum(words.slice(-half)));
        }
    };
    for (var name in functions)
        global[name] = functions[name];
    Object.defineProperty(Array.prototype, "includes", {
        writable: true,
        value: function (item) { return this.indexOf(item) >= 0; }
    });

    function ask() {
        script.call(global);
        var find = global.FindProxyForURLEx || global.FindProxyForURL;
        if (typeof find !== "function")
            throw "it defines no function FindProxyForURL";
        var answer = find(url, host);
        if (answer !== null && typeof answer !== "string" && !(answer instanceof String))
            throw "FindProxyForURL returned " + answer + ", which is no string";
        /* More are never tried, and the limit on a line must not cut a proxy's name short. */
        return String(answer || "").split(";").slice(0, 12).join(";");
    }

    try {
        return ask();
    } catch (error) {
        throw error && error.fileName === "script" ? error + " (line " + error.lineNumber + ")" : error;
    }
});
