"""Protocol-buffer classes made from tables of fields.

Generated modules are tied to a range of protobuf versions. These are built at run time, each set in a pool of its
own, so they load on any version and beside TensorFlow's, TensorBoard's and tensorboardX's.
"""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Schema = Mapping[str, Mapping[int, str]]
"""Each message's fields by number, as `[repeated | oneof:GROUP] TYPE NAME`. `Outer.Inner` is nested in `Outer`."""

Enums = Mapping[str, Mapping[str, int]]

_Field = descriptor_pb2.FieldDescriptorProto


def build_messages(
    package: str, schema: Schema, enums: Enums | None = None, as_bytes: Collection[str] = ()
) -> dict[str, Any]:
    """Returns the classes by name. Fields whose type is in `as_bytes` are left unparsed."""
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package, syntax="proto3")
    messages: dict[str, descriptor_pb2.DescriptorProto] = {}
    for name, fields in schema.items():
        outer, _, short_name = name.rpartition(".")
        message = messages[name] = (messages[outer].nested_type if outer else file.message_type).add(name=short_name)
        for number, declaration in fields.items():
            *qualifier, kind, field_name = declaration.split()
            field = message.field.add(name=field_name, number=number, label=_Field.LABEL_OPTIONAL)
            if kind in as_bytes:
                field.type = _Field.TYPE_BYTES
            elif kind[0].isupper():
                field.type = _Field.TYPE_MESSAGE if kind in schema else _Field.TYPE_ENUM
                field.type_name = f".{package}.{kind}"
            else:
                field.type = getattr(_Field, f"TYPE_{kind.upper()}")
            if qualifier == ["repeated"]:
                field.label = _Field.LABEL_REPEATED
            elif qualifier:
                field.oneof_index = _oneof_index(message, qualifier[0].removeprefix("oneof:"))
    for name, members in (enums or {}).items():
        outer, _, short_name = name.rpartition(".")
        enum = (messages[outer] if outer else file).enum_type.add(name=short_name)
        for member, number in members.items():
            enum.value.add(name=member, number=number)
    classes = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return {name: classes[f"{package}.{name}"] for name in schema if "." not in name}


def _oneof_index(message: descriptor_pb2.DescriptorProto, group: str) -> int:
    groups = [oneof.name for oneof in message.oneof_decl]
    if group in groups:
        return groups.index(group)
    message.oneof_decl.add(name=group)
    return len(groups)
