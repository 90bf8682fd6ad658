"""Writes the tables that come from Vulkan's registry.

    vulkan_tables.py VK_XML [--check]

With --check it writes nothing, and fails if a committed table differs from what it would write.
"""

import argparse
import itertools
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]

STRUCT_IMPORT = "use super::features::Struct;\n"
# The features that a module or its pipeline can need, though no capability names them.
OTHER_FEATURES = [
    "computeFullSubgroups",
    "maintenance4",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupRotateClustered",
    "shaderZeroInitializeWorkgroupMemory",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    *(f"shader{at}Float{bits}Atomics" for at in ["Buffer", "Shared"] for bits in [16, 32, 64]),
    "shaderImageFloat32Atomics",
]


def minor_of(name):
    """Of a name such as VK_VERSION_1_2, and None for an extension's."""
    found = re.fullmatch(r"VK_(?:\w+_)?VERSION_1_(\d)", name or "")
    return found and int(found[1])


def vendor_rank(extension):
    return {"KHR": 0, "EXT": 1}.get(extension.split("_")[1], 2)


def alternatives(expression):
    """Each set of names that meets a `depends` expression, where + is "and" and a comma is "or"."""
    tokens = iter(re.findall(r"[\w:]+|\S", expression))

    def group():
        ways, operator = [frozenset()], "+"
        for token in itertools.takewhile(lambda token: token != ")", tokens):
            if token in ["+", ","]:
                operator = token
                continue
            term = group() if token == "(" else [frozenset([token])]
            ways = ways + term if operator == "," else [a | b for a in ways for b in term]
        return ways

    return group()


class Registry:
    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.types = {it.get("name"): it for it in self.root.iterfind("types/type[@name]")}
        self.extensions = {
            it.get("name"): it
            for it in self.root.iterfind("extensions/extension")
            if "vulkan" in it.get("supported").split(",")
        }
        # The versions and extensions that have each struct, under its own name or an alias.
        self.providers = {}
        for provider in [*self.root.iterfind("feature"), *self.extensions.values()]:
            for used in provider.iterfind("require/type"):
                name = used.get("name")
                name = self.types[name].get("alias", name) if name in self.types else name
                self.providers.setdefault(name, set()).add(provider.get("name"))
        self.structs = {
            name: [member.findtext("name") for member in it.iterfind("member")]
            for name, it in self.types.items()
            if re.fullmatch(r"VkPhysicalDevice\w*(Features|Properties)[A-Z]*", name)
            and name in self.providers
        }

    def header_version(self):
        defines = ("".join(it.itertext()) for it in self.root.iterfind("types/type[@api]"))
        return next(filter(None, (re.search(r"VK_HEADER_VERSION (\d+)", it) for it in defines)))[1]

    def origin(self, member):
        """The first version that has a feature or property, and the extension that does."""
        structs = [name for name, members in self.structs.items() if member in members]
        providers = set().union(*(self.providers[name] for name in structs))
        minors = [minor for minor in map(minor_of, providers) if minor is not None]
        extensions = sorted(providers & self.extensions.keys(), key=lambda e: (vendor_rank(e), e))
        return min(minors, default=None), next(iter(extensions), None)

    def dependencies(self, extension):
        """The first version that can have it, and the extensions that it needs there."""
        ways = alternatives(self.extensions[extension].get("depends", ""))
        minor, way = min((max(minor_of(it) or 0 for it in {"", *way}), sorted(way)) for way in ways)
        return minor, [name for name in way if name in self.extensions]

    def structure_type(self, struct):
        """The number of a struct's sType, and None if it has none."""
        name = self.types[struct].find("member").get("values")
        for enum in self.root.iterfind(f".//enum[@name='{name}'][@offset]"):
            owners = (it for it in self.extensions.values() if enum in it.iterfind("require/enum"))
            number = int(enum.get("extnumber") or next(owners).get("number"))
            return 1_000_000_000 + (number - 1) * 1000 + int(enum.get("offset"))
        enum = self.root.find(f".//enum[@name='{name}'][@value]")
        return None if enum is None else int(enum.get("value"))


def option(value):
    return "None" if value is None else f"Some({value!r})".replace("'", '"')


def strings(names):
    return "&[" + ", ".join(f'"{name}"' for name in names) + "]"


def table(name, row_type, rows):
    lines = [f"pub static {name}: &[{row_type}] = &[", *(f"    {row}," for row in rows), "];"]
    return "\n".join(["#[rustfmt::skip]", *lines, ""])


def generate(registry):
    """The text of each table, by its path."""
    members, extensions = dict.fromkeys(OTHER_FEATURES, "Feature"), set()

    def enabler(enable):
        if version := enable.get("version"):
            return f"Version({minor_of(version)})"
        if extension := enable.get("extension"):
            extensions.add(extension)
            return f'Extension("{extension}")'
        if enable.get("member") == "subgroupSupportedOperations":
            return f'SubgroupOperation("{enable.get("value")}")'
        name = enable.get("feature") or enable.get("member")
        members[name] = "Feature" if enable.get("feature") else "Property"
        return f'Member("{name}")'

    def enabled(path):
        for it in sorted(registry.root.iterfind(path), key=lambda it: it.get("name")):
            yield f'("{it.get("name")}", &[{", ".join(dict.fromkeys(map(enabler, it)))}])'

    capabilities = list(enabled("spirvcapabilities/spirvcapability"))
    spirv_extensions = list(enabled("spirvextensions/spirvextension"))

    member_rows = []
    for name, kind in sorted(members.items()):
        since, extension = registry.origin(name)
        extensions.update(filter(None, [extension]))
        member_rows.append(
            f'("{name}", DeviceMember {{ kind: {kind}, core: {option(since)}, '
            f"extension: {option(extension)} }})"
        )

    extension_rows, pending = {}, sorted(extensions & registry.extensions.keys())
    while pending:
        name = pending.pop()
        entry, (since, needs) = registry.extensions[name], registry.dependencies(name)
        pending += [other for other in needs if other not in extension_rows]
        extension_rows[name] = (
            f'("{name}", VulkanExtension {{ since: {since}, '
            f"core: {option(minor_of(entry.get('promotedto')))}, "
            f"is_of_instance: {str(entry.get('type') == 'instance').lower()}, "
            f"needs: {strings(needs)} }})"
        )

    head = (
        f"//! @generated by scripts/vulkan_tables.py from vk.xml, of header version "
        f"{registry.header_version()}. Do not edit.\n"
    )
    library = [
        head,
        "use super::registry::{DeviceMember, Enabler, VulkanExtension};",
        "use super::registry::{Enabler::*, MemberKind::*};\n",
        table("CAPABILITIES", "(&str, &[Enabler])", capabilities),
        table("SPIRV_EXTENSIONS", "(&str, &[Enabler])", spirv_extensions),
        table("MEMBERS", "(&str, DeviceMember)", member_rows),
        table("EXTENSIONS", "(&str, VulkanExtension)", sorted(extension_rows.values())),
    ]
    features = {name for name, kind in members.items() if kind == "Feature"}
    structs = table("STRUCTS", "Struct", feature_structs(registry, features))
    return {
        "src/spirv/vulkan/generated.rs": "\n".join(library),
        "src/runtime/vulkan/generated.rs": "\n".join([head, STRUCT_IMPORT, structs]),
    }


def feature_structs(registry, features):
    """For the runtime, the layout of each of Khronos's structs that has one of these features."""
    for name, members in sorted(registry.structs.items()):
        providers = sorted(registry.providers[name])
        extensions = [it for it in providers if it in registry.extensions and vendor_rank(it) < 2]
        core = min((it for it in map(minor_of, providers) if it is not None), default=None)
        if "Features" in name and features & set(members) and (extensions or core is not None):
            members = [it for it in members if it not in ["sType", "pNext"]]
            yield (
                f"Struct {{ tag: {option(registry.structure_type(name))}, core: {option(core)}, "
                f"extension: {option(next(iter(extensions), None))}, members: {strings(members)} }}"
            )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("registry")
    parser.add_argument("--check", action="store_true")
    cli = parser.parse_args()
    for path, text in generate(Registry(cli.registry)).items():
        if not cli.check:
            (ROOT / path).write_text(text)
        elif (ROOT / path).read_text() != text:
            sys.exit(f"{path} is out of date; run scripts/vulkan_tables.py {cli.registry}")


main()
