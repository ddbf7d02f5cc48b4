"""A small laurus.v1 server in front of the real embedded engine.

It lets the gRPC client be tested over a socket where `laurus serve` is not installed, and answers
with that program's status codes.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import laurus
from google.protobuf.message_factory import GetMessageClass

from laurus_dsl.engines.laurus.directory.backend import DirectoryBackend
from laurus_dsl.engines.laurus.server.channel import METHODS
from laurus_dsl.engines.laurus.server.proto import common_pb2, index_pb2, search_pb2
from laurus_dsl.engines.laurus.server.wire_schema import decode_schema, encode_schema
from laurus_dsl.engines.laurus.server.wire_values import decode_document, encode_document
from laurus_dsl.errors import DocumentError, LaurusError, NoIndexError
from laurus_dsl.plan.fusion import RRF, WeightedSum
from laurus_dsl.schema.documents import Several, validate_document
from laurus_dsl.schema.fields import read_field

_CHANGES = {"metadata_only": 1, "reindex": 2, "destructive": 3}


class Servicer:
    """One method for each RPC. It returns the response's fields, or the response."""

    def __init__(self, directory):
        self.backend = DirectoryBackend(Path(directory))

    def Check(self, request, context):
        return {"status": 1}

    def CreateIndex(self, request, context):
        if Path(self.backend.location, "schema.toml").exists():
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "Index already exists")
        self.backend.create_index(decode_schema(request.schema))

    def GetIndex(self, request, context):
        stats = self.backend.stats()
        vectors = {
            name: {"vector_count": found.vector_count, "dimension": found.dimension}
            for name, found in stats.vector_fields.items()
        }
        return {"document_count": stats.document_count, "vector_fields": vectors}

    def GetSchema(self, request, context):
        try:
            return {"schema": encode_schema(self.backend.get_schema())}
        except NoIndexError:
            context.abort(grpc.StatusCode.INTERNAL, "Failed to read schema file")

    def AddField(self, request, context):
        self.backend.add_fields([self._field(request)])
        return self.GetSchema(request, context)

    def DeleteField(self, request, context):
        self.backend.delete_field(request.name)
        return self.GetSchema(request, context)

    def UpdateField(self, request, context):
        field = self._field(request)
        change = self.backend.update_field(field, reindex=request.reindex, dry_run=request.dry_run)
        return {"classification": _CHANGES[change], **self.GetSchema(request, context)}

    def PutDocuments(self, request, context):
        self.backend.put_documents(self._documents(request))
        return {"applied": len(request.documents)}

    def AddDocuments(self, request, context):
        self.backend.add_documents(self._documents(request))
        return {"applied": len(request.documents)}

    def GetDocuments(self, request, context):
        found = self.backend._read(0, lambda engine: engine.get_documents(request.id))
        return {"documents": [self._encoded(one, common_pb2.Document()) for one in found]}

    def DeleteDocuments(self, request, context):
        self.backend.delete_documents(request.id)

    def Commit(self, request, context):
        self.backend.commit()

    def Search(self, request, context):
        response = search_pb2.SearchResponse()
        for id, score, document in self._hits(request):
            self._encoded(document, response.results.add(id=id, score=score).document)
        return response

    def SearchStream(self, request, context):
        return iter(self.Search(request, context).results)

    def _hits(self, request):
        limit, offset = request.limit or 10, request.offset
        if request.query and not (request.query_vectors and request.HasField("lexical_params")):
            return self._run(request.query, limit, offset)
        (vector,) = request.query_vectors
        near = laurus.VectorQuery(vector.fields[0], list(vector.vector))
        if not request.query:
            hits = self._run(near, limit, offset)
            return [(id, score * (vector.weight or 1), document) for id, score, document in hits]
        # The wheel cannot take a string beside a vector, so its two rankings are fused here.
        depth = 2 * (offset + limit)
        sides = [self._run(query, depth, 0) for query in (request.query, near)]
        return _fused(sides, _fusion(request.fusion))[offset : offset + limit]

    def _run(self, query, limit, offset):
        rows = self.backend._read(
            0, lambda engine: engine.search(query, limit=limit, offset=offset)
        )
        return [(row.id, row.score, row.document) for row in rows]

    def _field(self, request):
        message = index_pb2.Schema(fields={request.name: request.field_option})
        return read_field(request.name, decode_schema(message).declared[request.name].to_dict(), {})

    def _documents(self, request):
        schema = self.backend.get_schema().as_held()
        decoded = (
            (entry.id, decode_document(entry.id, entry.document)) for entry in request.documents
        )
        return [(id, self._validated(schema, id, fields)) for id, fields in decoded]

    def _validated(self, schema, id, fields):
        document = validate_document(schema, id, fields)
        for name, value in document.items():
            if type(value) is Several:
                if value[1:]:
                    raise DocumentError("The wheel cannot be given several values.")
                document[name] = value[0]
        return document

    def _encoded(self, document, message):
        fields = {name: value for name, value in document.items() if name != "_id"}
        for name, value in fields.items():
            field = self.backend.get_schema().declared.get(name)
            if field and field.multi_valued and isinstance(value, list):
                fields[name] = Several(field.kind, value)
        encode_document(fields, message)
        return message


def _fusion(message):
    if message.HasField("weighted_sum"):
        return WeightedSum(message.weighted_sum.lexical_weight, message.weighted_sum.vector_weight)
    return RRF(message.rrf.k) if message.HasField("rrf") else RRF()


def _fused(sides, fusion):
    hits = {}
    for side, rows in enumerate(sides):
        scores = [score for _, score, _ in rows]
        low, high = min(scores, default=0), max(scores, default=0)
        for rank, (id, score, document) in enumerate(rows, 1):
            if isinstance(fusion, RRF):
                part = 1 / (fusion.k + rank)
            else:
                weight = (fusion.lexical_weight, fusion.vector_weight)[side]
                part = weight * ((score - low) / (high - low) if high > low else 1)
            # Chunks share an id, and only their fields tell them apart.
            hits.setdefault((id, repr(sorted(document.items()))), [id, 0.0, document])[1] += part
    return sorted(hits.values(), key=lambda hit: -hit[1])


def _handler(function, method):
    response_type = GetMessageClass(method.output_type)

    def handle(request, context):
        try:
            response = function(request, context) or {}
        except NoIndexError:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "No index is open")
        except LaurusError as error:
            context.abort(grpc.StatusCode.INTERNAL, f"Error: Invalid argument: {error}")
        return response_type(**response) if isinstance(response, dict) else response

    streams = method.server_streaming
    return (
        grpc.unary_stream_rpc_method_handler if streams else grpc.unary_unary_rpc_method_handler
    )(handle, GetMessageClass(method.input_type).FromString, response_type.SerializeToString)


class LoopbackServer:
    """Serves `directory` on a free port of 127.0.0.1, with TLS if given `credentials`."""

    def __init__(self, directory, servicer=Servicer, credentials=None):
        self.servicer = servicer(directory)
        self._server = grpc.server(ThreadPoolExecutor(8))
        for name, method in METHODS.items():
            if function := getattr(self.servicer, name, None):
                service, handlers = method.containing_service, {name: _handler(function, method)}
                self._server.add_generic_rpc_handlers(
                    [grpc.method_handlers_generic_handler(service.full_name, handlers)]
                )
        if credentials:
            self.endpoint = (
                f"https://127.0.0.1:{self._server.add_secure_port('127.0.0.1:0', credentials)}"
            )
        else:
            self.endpoint = f"http://127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *exception):
        self._server.stop(None).wait()
        self.servicer.backend.close()
