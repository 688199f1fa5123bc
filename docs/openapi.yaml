openapi: 3.0.3
info:
  title: sandboxd
  version: v1
  description: |
    Runs and judges untrusted programs. HTTP/1.1 on a Unix socket, by default /run/sandboxd/sandboxd.sock; the
    caller's credentials on the socket are the only authentication. reference/api.md has the rules behind the routes.

    Units are in the field names. Every GET also answers HEAD. Unknown fields in a request are refused;
    ignore unknown fields and kinds of event in a reply.

    With access.separate_callers, tenants, idempotency keys, submissions and files belong to the calling UID.
    Another caller's submission or file is not_found, in a path or in a body, and is left out of lists.
    Root and access.admin_group see every caller's. A network that the caller has not been granted is forbidden.
servers: [{url: 'http://sandboxd', description: Any host name will do on the socket}]
paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: Say what the host enforces and how busy it is
      description: It names only the networks that the caller may use, and the tenants that it may see.
      responses:
        '200': {description: The status, content: {application/json: {schema: {$ref: '#/components/schemas/HostStatus'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/languages:
    get:
      operationId: listLanguages
      summary: List the languages, and which the host has
      parameters:
        - {name: image, in: query, description: List those of the image with this tag or digest, schema: {type: string}}
      responses:
        '200': {description: The languages, content: {application/json: {schema: {$ref: '#/components/schemas/LanguageList'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/languages/{id}:
    get:
      operationId: getLanguageDefinition
      summary: Get the file that defines a language
      parameters:
        - {name: id, in: path, required: true, description: An id or an alias, schema: {type: string}}
        - {name: image, in: query, description: Get the one that a problem in this image would use, schema: {type: string}}
      responses:
        '200': {description: The definition, content: {application/json: {schema: {$ref: '#/components/schemas/LanguageDefinition'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /metrics:
    get:
      operationId: getMetrics
      summary: Export metrics
      description: With access.separate_callers, for root and admins only.
      responses:
        '200': {description: The Prometheus text format, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/files:
    post:
      operationId: uploadFile
      summary: Store the body under its hash
      requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        '200': {description: The stored file, content: {application/json: {schema: {$ref: '#/components/schemas/File'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/files/{id}:
    parameters: [{name: id, in: path, required: true, schema: {$ref: '#/components/schemas/FileID'}}]
    get:
      operationId: downloadFile
      summary: Return a stored file
      responses:
        '200': {description: The bytes, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        default: {$ref: '#/components/responses/Refusal'}
    head:
      operationId: statFile
      summary: Return a stored file's size
      responses:
        '200': {description: It is stored, headers: {Content-Length: {required: true, schema: {type: integer, format: int64}}}}
        default: {description: A refusal; 404 if it is not stored}
    delete:
      operationId: deleteFile
      summary: Delete a stored file, unless it is in use
      description: With access.separate_callers, only the caller's copy. An admin who has none deletes it for everybody.
      responses: {'204': {description: Deleted}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/images:
    get:
      operationId: listImages
      summary: List the images, newest first
      responses:
        '200': {description: Every image, content: {application/json: {schema: {$ref: '#/components/schemas/ImageList'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    post:
      operationId: importImage
      summary: Unpack an uncompressed tar archive as an image; operators only
      parameters: [{name: tag, in: query, description: Tags to point at it, schema: {type: array, maxItems: 256, items: {type: string}}}]
      requestBody: {required: true, content: {application/x-tar: {schema: {type: string, format: binary}}}}
      responses:
        '200': {description: The image is on disk, content: {application/json: {schema: {$ref: '#/components/schemas/Image'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/images/{ref}:
    parameters: [{$ref: '#/components/parameters/ImageRef'}]
    get:
      operationId: getImage
      summary: Describe an image
      responses:
        '200': {description: The image, content: {application/json: {schema: {$ref: '#/components/schemas/Image'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: removeImage
      summary: Remove an image and its tags, unless it is in use; operators only
      parameters: [{name: force, in: query, description: Even if records need it, schema: {type: boolean}}]
      responses: {'204': {description: Removed}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/images/{ref}/tags:
    parameters: [{$ref: '#/components/parameters/ImageRef'}]
    post:
      operationId: tagImage
      summary: Point a tag at an image; operators only
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/ImageTag'}}}}
      responses:
        '200': {description: The image, content: {application/json: {schema: {$ref: '#/components/schemas/Image'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/images/{ref}/export:
    parameters: [{$ref: '#/components/parameters/ImageRef'}]
    get:
      operationId: exportImage
      summary: Return a tar archive that imports to the same digest, owners and modes
      responses:
        '200': {description: The archive, content: {application/x-tar: {schema: {type: string, format: binary}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/backup:
    get:
      operationId: backUp
      summary: Return a tar archive of the records, their files and the images; for root only
      description: Its last entry, backup.json, holds a Backup. A failure breaks the body off. Backups and erases take turns.
      responses:
        '200': {description: The archive, content: {application/x-tar: {schema: {type: string, format: binary}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/runs:
    post:
      operationId: run
      summary: Run one program; a disconnect cancels it
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}}
      responses:
        '200': {description: The program has ended, content: {application/json: {schema: {$ref: '#/components/schemas/Result'}}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/pipelines:
    post:
      operationId: runPipeline
      summary: Run several programs joined by pipes; a disconnect cancels them
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Pipeline'}}}}
      responses:
        '200': {description: All have ended, content: {application/json: {schema: {$ref: '#/components/schemas/PipelineResult'}}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/executions:
    post:
      operationId: execute
      summary: Build a program and run it once, with no record; a disconnect cancels it
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Execution'}}}}
      responses:
        '200': {description: The build has failed or the program has ended, content: {application/json: {schema: {$ref: '#/components/schemas/ExecutionResult'}}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/boxes/{id}:
    parameters: [{$ref: '#/components/parameters/Box'}]
    put:
      operationId: initBox
      summary: Make a numbered box, or empty it
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/BoxSpec'}}}}
      responses:
        '200': {description: The box, content: {application/json: {schema: {$ref: '#/components/schemas/Box'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    get:
      operationId: getBox
      summary: Find a numbered box
      responses:
        '200': {description: The box, content: {application/json: {schema: {$ref: '#/components/schemas/Box'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: cleanupBox
      summary: Remove a numbered box, if it exists
      responses:
        '204': {description: There is no such box now}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/boxes/{id}/runs:
    parameters: [{$ref: '#/components/parameters/Box'}]
    post:
      operationId: runInBox
      summary: Run a program in a numbered box, on a connection upgraded to sandboxd-box
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/BoxRun'}}}}
      responses:
        '101': {description: 'The client now sends its files and gets one BoxReply, as reference/api.md describes'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces:
    get:
      operationId: listWorkspaces
      summary: List the caller's workspaces, oldest first; root gets everyone's
      responses:
        '200': {description: The workspaces, content: {application/json: {schema: {$ref: '#/components/schemas/WorkspaceList'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    post:
      operationId: createWorkspace
      summary: Make a sandbox that lasts
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/WorkspaceSpec'}}}}
      responses:
        '201': {description: The new workspace, headers: {Location: {required: true, schema: {type: string}}},
          content: {application/json: {schema: {$ref: '#/components/schemas/Workspace'}}}}
        '429': {description: 'quota_exceeded, or queue_full with Retry-After', content: {application/json: {schema: {$ref: '#/components/schemas/ErrorReply'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    get:
      operationId: getWorkspace
      summary: Describe a workspace
      responses:
        '200': {description: The workspace, content: {application/json: {schema: {$ref: '#/components/schemas/Workspace'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: deleteWorkspace
      summary: End a workspace's processes and drop its files
      responses: {'204': {description: Deleted}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/workspaces/{id}/fork:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    post:
      operationId: forkWorkspace
      summary: Make an independent workspace with the same files
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/WorkspaceFork'}}}}
      responses:
        '201': {description: The new workspace, headers: {Location: {required: true, schema: {type: string}}},
          content: {application/json: {schema: {$ref: '#/components/schemas/Workspace'}}}}
        '429': {description: 'quota_exceeded, or queue_full with Retry-After', content: {application/json: {schema: {$ref: '#/components/schemas/ErrorReply'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/stop:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    post:
      operationId: stopWorkspace
      summary: End a workspace's processes and keep its files
      responses:
        '200': {description: The workspace, content: {application/json: {schema: {$ref: '#/components/schemas/Workspace'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/start:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    post:
      operationId: startWorkspace
      summary: Start a stopped workspace, and wait for its boot
      responses:
        '200': {description: The workspace, content: {application/json: {schema: {$ref: '#/components/schemas/Workspace'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/commit:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    post:
      operationId: commitWorkspace
      summary: Make an image of a workspace's files; for root and images.group
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/WorkspaceCommit'}}}}
      responses:
        '200': {description: The image, content: {application/json: {schema: {$ref: '#/components/schemas/Image'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/ports/{port}:
    parameters:
      - {$ref: '#/components/parameters/Workspace'}
      - {name: port, in: path, required: true, schema: {type: integer, minimum: 1, maximum: 65535}}
    post:
      operationId: connectPort
      summary: Connect to a TCP port of a workspace's loopback; 409 if nothing listens
      responses:
        '101': {description: 'With Upgrade: sandboxd-tcp. The bytes of the connection follow, both ways'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/exec:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    post:
      operationId: runCommand
      summary: Run a command in a workspace; a disconnect ends it
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Command'}}}}
      responses:
        '101': {description: 'With Upgrade: sandboxd-command. Frames follow, as reference/api.md describes'}
        '200': {description: The command has ended, content: {application/json: {schema: {$ref: '#/components/schemas/CommandResult'}}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/files:
    parameters:
      - {$ref: '#/components/parameters/Workspace'}
      - {name: path, in: query, required: true, description: 'In the workspace; relative to /box', schema: {type: string, minLength: 1}}
    get:
      operationId: copyFromWorkspace
      summary: Return a file or a directory as a tar archive
      responses:
        '200': {description: The archive; after a fault the body breaks off, content: {application/x-tar: {schema: {type: string, format: binary}}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
    put:
      operationId: copyToWorkspace
      summary: Unpack an uncompressed tar archive
      requestBody: {required: true, content: {application/x-tar: {schema: {type: string, format: binary}}}}
      responses:
        '204': {description: Unpacked}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/terminals:
    parameters: [{$ref: '#/components/parameters/Workspace'}]
    get:
      operationId: listTerminals
      summary: List the terminals that run or have a recording, oldest first
      responses:
        '200': {description: The terminals, content: {application/json: {schema: {$ref: '#/components/schemas/TerminalList'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    post:
      operationId: openTerminal
      summary: Open a terminal that outlasts its connections
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/TerminalSpec'}}}}
      responses:
        '101': {description: 'With Upgrade: sandboxd-command, the caller is attached too. Frames follow, as reference/api.md describes'}
        '200': {description: The new or reused terminal, content: {application/json: {schema: {$ref: '#/components/schemas/Terminal'}}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/terminals/{terminal}:
    parameters: [{$ref: '#/components/parameters/Workspace'}, {$ref: '#/components/parameters/Terminal'}]
    delete:
      operationId: closeTerminal
      summary: Hang up on a terminal; its recording stays
      responses: {'204': {description: It has ended}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/workspaces/{id}/terminals/{terminal}/attach:
    parameters: [{$ref: '#/components/parameters/Workspace'}, {$ref: '#/components/parameters/Terminal'}]
    post:
      operationId: attachTerminal
      summary: Attach to a running terminal; a disconnect leaves it running
      parameters: [{name: read_only, in: query, description: 'Drop input, signals and sizes', schema: {type: boolean, default: false}}]
      responses:
        '101': {description: 'Upgrade: sandboxd-command is required. Frames follow, as reference/api.md describes'}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/workspaces/{id}/terminals/{terminal}/recording:
    parameters: [{$ref: '#/components/parameters/Workspace'}, {$ref: '#/components/parameters/Terminal'}]
    get:
      operationId: getRecording
      summary: Return what has been recorded of a terminal so far
      responses:
        '200': {description: Asciicast v2, content: {application/x-asciicast: {schema: {type: string, format: binary}}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: deleteRecording
      summary: Forget a terminal that has ended
      responses: {'204': {description: Deleted}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/submissions:
    post:
      operationId: submit
      summary: Build a program and judge it on a problem's tests
      parameters:
        - {$ref: '#/components/parameters/Wait'}
        - {name: Idempotency-Key, in: header, description: A repeat gets the first submission, schema: {type: string, minLength: 1, maxLength: 255}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Submission'}}}}
      responses:
        '200': {$ref: '#/components/responses/Report'}
        '202':
          description: The submission is on disk
          headers: {Location: {required: true, schema: {type: string}}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Report'}}}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
    get:
      operationId: listSubmissions
      summary: List submissions, oldest first
      parameters:
        - {name: tenant, in: query, allowEmptyValue: true, description: Empty means work that named no tenant, schema: {type: string}}
        - {name: problem, in: query, allowEmptyValue: true, description: A problem's name. Empty means problems without one, schema: {type: string}}
        - {name: label, in: query, description: 'KEY=VALUE, each of which a submission must have', schema: {type: array, maxItems: 16, items: {type: string}}}
        - {name: key, in: query, description: An Idempotency-Key of the tenant. It excludes the other filters, schema: {type: string}}
        - {name: since, in: query, description: The earliest time of submission, schema: {type: string, format: date-time}}
        - {name: until, in: query, description: The first time that is too late, schema: {type: string, format: date-time}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, description: The next_cursor of the page before, schema: {type: string}}
      responses:
        '200': {description: One page, content: {application/json: {schema: {$ref: '#/components/schemas/SubmissionList'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: eraseTenant
      summary: Cancel and remove all of a tenant's submissions
      description: With access.separate_callers, the caller's tenant. An admin erases every caller's tenant of that name.
      parameters: [{name: tenant, in: query, required: true, schema: {type: string, minLength: 1}}]
      responses:
        '200': {description: What was removed, content: {application/json: {schema: {$ref: '#/components/schemas/Erased'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/submissions/{id}:
    parameters: [{$ref: '#/components/parameters/Submission'}]
    get:
      operationId: getReport
      summary: Return a submission's report
      parameters: [{$ref: '#/components/parameters/Wait'}]
      responses: {'200': {$ref: '#/components/responses/Report'}, default: {$ref: '#/components/responses/Refusal'}}
    delete:
      operationId: cancelSubmission
      summary: Cancel a submission, and return its final report
      responses: {'200': {$ref: '#/components/responses/Report'}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/submissions/{id}/events:
    parameters: [{$ref: '#/components/parameters/Submission'}]
    get:
      operationId: followSubmission
      summary: Stream a submission's progress from its beginning
      responses:
        '200': {description: One event on each line until done, content: {application/x-ndjson: {schema: {$ref: '#/components/schemas/Event'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/submissions/{id}/record:
    parameters: [{$ref: '#/components/parameters/Submission'}]
    get:
      operationId: getRecord
      summary: Return a submission's audit trail
      responses:
        '200': {description: The record, content: {application/json: {schema: {$ref: '#/components/schemas/Record'}}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: deleteRecord
      summary: Remove a finished single run, and free its key
      responses: {'204': {description: Deleted}, default: {$ref: '#/components/responses/Refusal'}}
  /v1/submissions/{id}/replay:
    parameters: [{$ref: '#/components/parameters/Submission'}]
    post:
      operationId: replaySubmission
      summary: Judge a finished submission again, as a new one
      parameters: [{$ref: '#/components/parameters/Wait'}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/ReplayRequest'}}}}
      responses:
        '200': {description: The comparison, content: {application/json: {schema: {$ref: '#/components/schemas/Comparison'}}}}
        '202': {$ref: '#/components/responses/Report'}
        '429': {$ref: '#/components/responses/Full'}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/submissions/{id}/comparison:
    parameters: [{$ref: '#/components/parameters/Submission'}]
    get:
      operationId: getComparison
      summary: Wait for a replay, and compare it with its original
      responses:
        '200': {description: The comparison, content: {application/json: {schema: {$ref: '#/components/schemas/Comparison'}}}}
        default: {$ref: '#/components/responses/Refusal'}
  /v1/submissions/{id}/request:
    parameters: [{$ref: '#/components/parameters/Submission'}]
    get:
      operationId: getRequest
      summary: Return the stored request, to root, an admin or its owner
      responses:
        '200': {description: The request, content: {application/json: {schema: {$ref: '#/components/schemas/Submission'}}}}
        default: {$ref: '#/components/responses/Refusal'}
components:
  parameters:
    Box: {name: id, in: path, required: true, schema: {type: integer, format: int64, minimum: 0, maximum: 2147483648}}
    ImageRef: {name: ref, in: path, required: true, description: 'A tag, a digest or its first 12 or more digits', schema: {type: string}}
    Terminal: {name: terminal, in: path, required: true, description: 'An id, or a name for the newest terminal that has it', schema: {type: string}}
    Submission: {name: id, in: path, required: true, description: The id of a report, schema: {type: string}}
    Workspace: {name: id, in: path, required: true, description: The id of a workspace, schema: {type: string}}
    Wait: {name: wait, in: query, description: Reply only with the final report, schema: {type: boolean, default: false}}
  responses:
    Report: {description: The report, content: {application/json: {schema: {$ref: '#/components/schemas/Report'}}}}
    Refusal: {description: Any 4xx or 5xx, content: {application/json: {schema: {$ref: '#/components/schemas/ErrorReply'}}}}
    Full:
      description: Too much work waits. Nothing was done, so the request can be sent again
      headers: {Retry-After: {required: true, description: Seconds, schema: {type: integer, minimum: 1}}}
      content: {application/json: {schema: {$ref: '#/components/schemas/ErrorReply'}}}
  schemas:
    FileID: {type: string, pattern: '^sha256:[0-9a-f]{64}$'}
    ImageDigest: {type: string, pattern: '^sha256:[0-9a-f]{64}$'}
    Digest: {type: string, pattern: '^(sha256|sealed):[0-9a-f]{64}$'}
    Priority: {type: string, enum: [live, batch]}
    Status: {type: string, enum: [ok, runtime_error, time_limit, wall_limit, memory_limit, output_limit, forbidden_syscall, cancelled, internal_error]}
    State: {type: string, enum: [queued, running, done]}
    Verdict: {type: string, enum: [accepted, wrong_answer, compile_error, judge_error, skipped, runtime_error, time_limit, wall_limit,
      memory_limit, output_limit, forbidden_syscall, cancelled, internal_error]}
    Rule: {type: string, enum: [all, min, max, sum, avg, product, threshold, custom]}
    VerdictRule: {type: string, enum: [first_error, worst_error, always_accept]}
    SecondRun: {type: string, enum: [batch, interactive],
      description: "Runs the program again, on a testlib interactor's output file. The program reads it, or else a new interactor does."}
    Ending: {type: string, enum: [close, exit, solution]}
    CheckerKind: {type: string, enum: [tokens, exact, lines, kattis, testlib, cms, domjudge, dmoj, dmoj_testlib, dmoj_coci, dmoj_peg,
      hydro_testlib, hydro_kattis, hydro_lemon, hydro_syzoj, hydro_hustoj]}
    LineMode: {type: string, enum: [dmoj, dmoj_floats, dmoj_rstripped, dmoj_rstripped_filtered, dmoj_linecount, dmoj_sorted, dmoj_unordered,
      dmoj_easy, hydro, hydro_strict, judge0]}
    Speaker: {type: string, enum: [solution, interactor]}
    NoteKind: {type: string, enum: [complexity, hardcoded, unnamed_cases]}
    Framework: {type: string, enum: [pytest, unittest, junit, go, node]}
    ReportFormat: {type: string, enum: [junit, tap, go]}
    EventKind: {type: string, enum: [queued, running, compiled, test, done]}
    ErrorCode: {type: string, enum: [invalid_request, forbidden, not_found, method_not_allowed, in_use, too_large, key_reused,
      queue_full, quota_exceeded, internal_error, unavailable, disk_full]}

    # Requests
    Source: {type: object,
      description: "Exactly one of text, base64 and id. `id` is a stored file, mounted read-only unless `writable` gives the box its own copy; inline
        content is always a copy. `executable` lets the box execute the file. Neither flag is for stdin.",
      additionalProperties: false,
      properties: {text: {type: string}, base64: {type: string, format: byte}, id: {$ref: '#/components/schemas/FileID'}, executable: {type: boolean},
        writable: {type: boolean}}}
    Limits: {type: object,
      description: "Absent or 0 means the default. `cpu_ms` is user and system time of all threads and processes, and `wall_ms` real time from exec
        to exit. `memory_bytes` covers all processes and the files that they write, `output_bytes` both streams, `disk_bytes` /box, /tmp
        and /dev/shm together, and `stack_bytes` the main thread. `processes` counts threads too. `cpus` is the cores to lease.",
      additionalProperties: false,
      properties: {cpu_ms: {type: number, minimum: 0}, wall_ms: {type: number, minimum: 0}, memory_bytes: {type: integer, format: int64, minimum: 0},
        processes: {type: integer, minimum: 0}, output_bytes: {type: integer, format: int64, minimum: 0},
        disk_bytes: {type: integer, format: int64, minimum: 0}, stack_bytes: {type: integer, format: int64, minimum: 0},
        cpus: {type: integer, minimum: 0}}}
    Run: {type: object,
      description: "`argv` is executed without a shell; a name with no slash is looked up in the box's PATH. `env` adds to or replaces PATH, HOME and
        LANG. Neither may hold NUL, and a variable's name is not empty and has no =. `files` go to /box, the working directory, and
        `collect` names files there to store afterwards. `seccomp` is strict, default (when absent), compile or an operator's profile.
        `tenant` is printable text. `priority` is live when absent. `exact_env` leaves the default variables out. `short_dir` names the
        working directory /w, and excludes `image`. `merge_stderr` sends standard error to standard output.",
      additionalProperties: false, required: [argv],
      properties: {argv: {type: array, items: {type: string}}, env: {type: object, additionalProperties: {type: string}},
        stdin: {$ref: '#/components/schemas/Source'}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}},
        collect: {type: array, items: {type: string}}, limits: {$ref: '#/components/schemas/Limits'}, seccomp: {type: string},
        count_instructions: {type: boolean}, tenant: {type: string, maxLength: 128}, priority: {$ref: '#/components/schemas/Priority'},
        image: {type: string, description: A tag or a digest}, deterministic: {type: boolean},
        exact_env: {type: boolean}, short_dir: {type: boolean}, merge_stderr: {type: boolean}, rlimits: {$ref: '#/components/schemas/Rlimits'},
        share: {type: number, maximum: 1, description: Multiplies the tenant's weight in the queue}, network: {$ref: '#/components/schemas/Network'}}}
    Rlimits: {type: object, description: "They apply to each process, and make an allocation fail. Absent or 0 is no limit.", additionalProperties: false,
      properties: {address_space_bytes: {type: integer, format: int64, minimum: 0}, data_bytes: {type: integer, format: int64, minimum: 0}}}
    Pipeline: {type: object,
      description: "The runs have no tenant, priority, share or network of their own. A run whose descriptor 0 is a pipe has no stdin.",
      additionalProperties: false, required: [runs],
      properties: {runs: {type: array, items: {$ref: '#/components/schemas/Run'}}, pipes: {type: array, items: {$ref: '#/components/schemas/Pipe'}},
        tenant: {type: string, maxLength: 128}, priority: {$ref: '#/components/schemas/Priority'}, share: {type: number, maximum: 1}}}
    Execution: {type: object,
      description: "`language`, `files` and `main` are as in a submission. The program finds every file in /box, and can change those that are not
        source text. `compile_limits` can only lower the operator's. `merge_stderr` sends standard error to standard output. A `peer` runs
        at the same time, and each one's standard output is the other's input; it has no `peer`, `tenant` or `priority`.",
      additionalProperties: false, required: [language, files],
      properties: {language: {type: string}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, main: {type: string},
        compile_args: {type: array, items: {type: string}}, args: {type: array, items: {type: string}}, stdin: {$ref: '#/components/schemas/Source'},
        limits: {$ref: '#/components/schemas/Limits'}, exact_limits: {type: boolean}, compile_limits: {$ref: '#/components/schemas/Limits'},
        image: {type: string, description: "A tag or a digest, as in a problem"},
        run_files: {type: object, description: "Added for the run, and no part of the build", additionalProperties: {$ref: '#/components/schemas/Source'}},
        collect: {type: array, items: {type: string}}, peer: {$ref: '#/components/schemas/Execution'},
        plain: {type: boolean, description: Leaves out what a language adds for judging},
        merge_stderr: {type: boolean}, tenant: {type: string, maxLength: 128}, priority: {$ref: '#/components/schemas/Priority'}}}
    BoxSpec: {type: object, additionalProperties: false, properties: {quota: {$ref: '#/components/schemas/BoxQuota'}}}
    BoxQuota: {type: object, description: "Absent, 0 or too much gets the operator's maximum", additionalProperties: false,
      properties: {disk_bytes: {type: integer, format: int64, minimum: 0}, inodes: {type: integer, format: int64, minimum: 0}}}
    BoxRun: {type: object, additionalProperties: false, required: [argv, mounts],
      properties: {argv: {type: array, items: {type: string}}, env: {type: array, items: {type: string}}, dir: {type: string},
        mounts: {type: array, maxItems: 128, items: {$ref: '#/components/schemas/BoxMount'}}, descriptors: {type: array, items: {type: integer, minimum: 0, maximum: 47}},
        stdin: {type: string}, stdout: {type: string}, stderr: {type: string}, stderr_to_stdout: {type: boolean},
        limits: {$ref: '#/components/schemas/BoxLimits'}, share_net: {type: boolean}, keep_special_files: {type: boolean}}}
    MountType: {type: string, enum: [bind, box, tmp, proc, tmpfs, dev]}
    BoxMount: {type: object, additionalProperties: false, required: [target, type],
      properties: {target: {type: string}, type: {$ref: '#/components/schemas/MountType'}, writable: {type: boolean}, no_exec: {type: boolean},
        recursive: {type: boolean}}}
    BoxLimits: {type: object, description: Absent or 0 asks for no limit, additionalProperties: false,
      properties: {cpu_ms: {type: number, minimum: 0}, kill_after_cpu_ms: {type: number, minimum: 0}, wall_ms: {type: number, minimum: 0},
        memory_bytes: {type: integer, format: int64, minimum: 0}, address_space_bytes: {type: integer, format: int64, minimum: 0},
        stack_bytes: {type: integer, format: int64, minimum: 0}, file_size_bytes: {type: integer, format: int64, minimum: 0},
        processes: {type: integer, minimum: 0}, open_files: {type: integer, minimum: 0}}}
    Pipe: {type: object, additionalProperties: false, required: [from, to],
      properties: {from: {$ref: '#/components/schemas/Endpoint'}, to: {$ref: '#/components/schemas/Endpoint'},
        record_bytes: {type: integer, format: int64, minimum: 0, description: How many of the first bytes to keep for the result}}}
    Endpoint: {type: object,
      description: "`run` is an index into runs. The descriptor also opens as /dev/fd/N.",
      additionalProperties: false,
      properties: {run: {type: integer, minimum: 0}, fd: {type: integer, minimum: 0, maximum: 47}}}
    Submission: {type: object,
      description: "`language` is an id or an alias. `main` is the file to start from, where the language cannot tell. A client may send `original`
        only with the kind bundle, to replay one. The keys of `labels` have 1 to 64 bytes and no `=`, and the values up to 256; neither has control
        characters. `jury` marks a run of the problem's own solution. With `private`, only root, an admin and the sender may use its id.",
      additionalProperties: false, required: [language, files, problem],
      properties: {original: {$ref: '#/components/schemas/Original'},
        labels: {type: object, maxProperties: 16, additionalProperties: {type: string}}, jury: {type: boolean}, private: {type: boolean},
        language: {type: string}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, main: {type: string},
        problem: {$ref: '#/components/schemas/Problem'}, tenant: {type: string, maxLength: 128}, priority: {$ref: '#/components/schemas/Priority'},
        image: {type: string, description: A tag or a digest}, share: {type: number, maximum: 1}, run: {$ref: '#/components/schemas/SingleRun'}}}
    SingleRun: {type: object,
      description: "Takes the place of the problem, which may then have only a name. Most fields are as in an execution. `extra_cpu_ms` lets a
        program over its limit run on. `answer` is compared with the output in `mode`. It runs `times` times, up to its first failure.
        `memo` is the caller's own.",
      additionalProperties: false,
      properties: {compile_args: {type: array, items: {type: string}}, args: {type: array, items: {type: string}},
        stdin: {$ref: '#/components/schemas/Source'}, limits: {$ref: '#/components/schemas/Limits'}, exact_limits: {type: boolean},
        compile_limits: {$ref: '#/components/schemas/Limits'}, merge_stderr: {type: boolean}, plain: {type: boolean}, extra_cpu_ms: {type: number, minimum: 0},
        answer: {$ref: '#/components/schemas/Source'}, mode: {$ref: '#/components/schemas/LineMode'}, times: {type: integer, minimum: 0, maximum: 100},
        memo: {type: string}}}
    UnitTests: {type: object,
      description: "Makes the tests the cases of a `framework`, or of a `command` that writes `format` to the file `report` or to standard
        output, after `build`. `student_files` are the names and patterns that a submission may have. `files` are in every suite's box.",
      additionalProperties: false, required: [student_files, suites],
      properties: {framework: {$ref: '#/components/schemas/Framework'}, build: {type: array, items: {type: string}},
        command: {type: array, items: {type: string}}, format: {$ref: '#/components/schemas/ReportFormat'}, report: {type: string},
        student_files: {type: array, items: {type: string}}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}},
        suites: {type: array, maxItems: 16, items: {$ref: '#/components/schemas/Suite'}}}}
    Suite: {type: object, description: Test files that are built and run together. Its tests are all hidden or all visible.,
      additionalProperties: false, required: [name, files],
      properties: {name: {type: string}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}}}
    Problem: {type: object,
      description: "`limits` apply to each test, before the language's allowances, which `exact_limits` leaves out. `seccomp` replaces the language's
        policy. `input_file` and `output_file` replace the standard streams. `stop_on_failure` skips every test after the first that is
        not accepted. `reference_complexity` asks for the complexity note. `scorer` decides the groups whose rule is custom. `minimize` says that a lower
        score is better. `share_tests` runs equal tests of different groups once. `two_steps` runs the program as in CMS's task type.",
      additionalProperties: false, required: [tests],
      properties: {tests: {type: array, items: {$ref: '#/components/schemas/Test'}}, groups: {type: array, items: {$ref: '#/components/schemas/Group'}},
        limits: {$ref: '#/components/schemas/Limits'}, exact_limits: {type: boolean}, seccomp: {type: string},
        rerun: {$ref: '#/components/schemas/Rerun'}, count_instructions: {type: boolean}, name: {type: string, maxLength: 256},
        grader: {$ref: '#/components/schemas/Grader'}, input_file: {type: string}, output_file: {type: string},
        checker: {$ref: '#/components/schemas/Checker'}, interactor: {$ref: '#/components/schemas/Interactor'},
        unit_tests: {$ref: '#/components/schemas/UnitTests'},
        scorer: {$ref: '#/components/schemas/Program'}, minimize: {type: boolean}, share_tests: {type: boolean}, two_steps: {type: boolean},
        network: {$ref: '#/components/schemas/Network'},
        no_new_files: {type: boolean, description: The program cannot create files in /box. Its output file is there from the start},
        max_passes: {type: integer, minimum: 0, maximum: 100}, stop_on_failure: {type: boolean}, reference_complexity: {type: string},
        image: {type: string, description: A tag or a digest}, deterministic: {type: boolean}}}
    Rerun: {type: object, additionalProperties: false, required: [margin],
      properties: {margin: {type: number, description: Above 0, minimum: 0, maximum: 1},
        attempts: {type: integer, description: From 2; 0 means 3, minimum: 0, maximum: 10}}}
    Grader: {type: object,
      description: "`files` are built with the contestant's, and replace those of the same name. `main` replaces the submission's.
        A submission of one file is built under `source_name`.",
      additionalProperties: false,
      properties: {files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, main: {type: string},
        source_name: {type: string}, compile_args: {type: array, items: {type: string}}}}
    Program: {type: object, description: A scorer. Its fields are those of a checker program, additionalProperties: false,
      properties: {language: {type: string}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, main: {type: string},
        compile_args: {type: array, items: {type: string}}, args: {type: array, items: {type: string}}, args_format: {type: array, items: {type: string}},
        limits: {$ref: '#/components/schemas/Limits'}, full_score: {type: number}, image: {type: string, description: A tag or a digest}}}
    Test: {type: object,
      description: "`name` is unique, has no control characters, and defaults to the position from 1. The built-in checkers require `answer`, and a
        problem with groups requires `group`. `args` and `files` go to the solution; `checker_args` follow the args of the checker and the
        interactor. `input_size` is the n of reference_complexity. `cpu_ms` and `memory_bytes` lower the problem's limits. The test earns
        `points` times its credit, or `fail_points` if it fails; with `raw_score`, whatever the checker gives. The submitted file `output_name` is
        checked in place of the program's output; without that file the program runs, unless `output_only` is set.
        `input` is required unless the test is of a `suite` of unit_tests.",
      additionalProperties: false,
      properties: {suite: {type: string},
        name: {type: string}, input: {$ref: '#/components/schemas/Source'}, answer: {$ref: '#/components/schemas/Source'}, hidden: {type: boolean},
        group: {type: string}, input_size: {type: integer, format: int64}, args: {type: array, items: {type: string}},
        files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, checker_args: {type: array, items: {type: string}},
        cpu_ms: {type: number}, memory_bytes: {type: integer, format: int64}, points: {type: number, minimum: 0}, fail_points: {type: number},
        raw_score: {type: boolean}, output_name: {type: string}, output_only: {type: boolean}}}
    Group: {type: object,
      description: "A subtask, with at least one test and at most 10^9 points. `rule` is all when absent. The groups in `depends_on`, and their
        tests, come earlier. `stop_on_failure` skips the group's parts after the first that is not accepted. `parent` names the earlier
        group that this one is within. The judging reference explains the other fields.",
      additionalProperties: false, required: [name],
      properties: {name: {type: string}, points: {type: number, minimum: 0}, rule: {$ref: '#/components/schemas/Rule'},
        depends_on: {type: array, items: {type: string}}, cap_by_dependencies: {type: boolean}, stop_on_failure: {type: boolean}, parent: {type: string},
        threshold: {type: number}, scorer_args: {type: array, items: {type: string}}, max_score: {type: number},
        decimals: {type: integer, minimum: 0, maximum: 15}, verdict: {$ref: '#/components/schemas/VerdictRule'},
        accept_if_any: {type: boolean}, zero_if_rejected: {type: boolean}, ignored: {type: boolean}}}
    Checker: {type: object,
      description: "`kind` is tokens when absent, which takes the options for case, space and tolerance. `mode` is for lines. The other fields describe a checker program.
        `args` follow those that its kind prescribes, which `args_format` replaces, and `full_score` is what it gives a perfect output.",
      additionalProperties: false,
      properties: {kind: {$ref: '#/components/schemas/CheckerKind'}, mode: {$ref: '#/components/schemas/LineMode'},
        args_format: {type: array, items: {type: string}}, case_sensitive: {type: boolean}, space_change_sensitive: {type: boolean},
        float_absolute_tolerance: {type: number}, float_relative_tolerance: {type: number}, language: {type: string},
        compile_args: {type: array, items: {type: string}},
        files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, main: {type: string},
        args: {type: array, items: {type: string}}, limits: {$ref: '#/components/schemas/Limits'}, full_score: {type: number},
        image: {type: string, description: A tag or a digest}}}
    Interactor: {type: object,
      description: "The kind cms is a manager, which talks with `processes` copies of the program; with `fifos` they get paths in place of
        standard streams. `ending` says who is to blame when the interactor rejects and the program also fails.",
      additionalProperties: false, required: [kind],
      properties: {second_run: {$ref: '#/components/schemas/SecondRun'}, ending: {$ref: '#/components/schemas/Ending'}, processes: {type: integer, minimum: 0, maximum: 16}, fifos: {type: boolean},
        compile_args: {type: array, items: {type: string}},
        kind: {$ref: '#/components/schemas/CheckerKind'}, args_format: {type: array, items: {type: string}},
        transcript_bytes: {type: integer, format: int64}, language: {type: string},
        files: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}, main: {type: string},
        args: {type: array, items: {type: string}}, limits: {$ref: '#/components/schemas/Limits'}, full_score: {type: number},
        image: {type: string, description: A tag or a digest}}}

    # Replies
    ExecutionResult: {type: object,
      description: "`compile` is absent without a compiler or syntax check, and `run` after a failed build. `uncaught` is the status to show for a
        wrong output if the run was ok but the runtime reported an uncaught error.",
      properties: {compile: {$ref: '#/components/schemas/Result'}, run: {$ref: '#/components/schemas/Result'},
        uncaught: {$ref: '#/components/schemas/Status'}, peer: {$ref: '#/components/schemas/ExecutionResult'}}}
    ErrorReply: {type: object, required: [error],
      properties: {error: {$ref: '#/components/schemas/Error'}}}
    Error: {type: object, required: [code, message],
      properties: {code: {$ref: '#/components/schemas/ErrorCode'}, message: {type: string}, field: {type: string}, retry_after_ms: {type: number}}}
    Image:
      type: object
      required: [digest, tags, size, entries, imported_at]
      properties:
        digest: {$ref: '#/components/schemas/ImageDigest'}
        tags: {type: array, items: {type: string}}
        size: {type: integer, format: int64, minimum: 0}
        entries: {type: integer, minimum: 0}
        imported_at: {type: string, format: date-time}
    ImageList: {type: object, required: [images], properties: {images: {type: array, items: {$ref: '#/components/schemas/Image'}}}}
    ImageTag: {type: object, additionalProperties: false, required: [tag], properties: {tag: {type: string, maxLength: 128}}}
    File: {type: object, required: [id, size],
      properties: {id: {$ref: '#/components/schemas/FileID'}, size: {type: integer, format: int64}}}
    Collected: {type: object, required: [size],
      properties: {id: {$ref: '#/components/schemas/FileID'}, size: {type: integer, format: int64}, error: {type: string}, too_large: {type: boolean}}}
    Output: {type: object,
      description: "`text` has the first 64 KiB if they are UTF-8, less a character that straddles the end; otherwise `base64` has them. `size`
        counts the bytes accepted, and `id` names all of them if they are over 64 KiB.",
      required: [size, truncated],
      properties: {text: {type: string}, base64: {type: string, format: byte}, size: {type: integer, format: int64}, truncated: {type: boolean},
        id: {$ref: '#/components/schemas/FileID'}}}
    Usage: {type: object,
      description: "`memory_bytes` is the peak, and less exact with `memory_estimated`, which a kernel that keeps no peak sets.
        `cpu_wait_ms` is time spent runnable without a core, absent if the kernel does not say.
        `throttled_ms` is time held back by the box's CPU quota. Counts of switches are absent when 0. `instructions` are those retired in
        user mode.",
      required: [cpu_ms, wall_ms, memory_bytes, throttled_ms],
      properties: {cpu_ms: {type: number}, wall_ms: {type: number}, memory_bytes: {type: integer, format: int64},
        memory_estimated: {type: boolean}, cpu_wait_ms: {type: number}, throttled_ms: {type: number}, voluntary_switches: {type: integer, format: int64},
        involuntary_switches: {type: integer, format: int64}, instructions: {type: integer, format: int64}}}
    Attempt: {type: object, required: [status, usage],
      description: "`starved` says that a wall limit ran out while other work on the host had the test's core.",
      properties: {status: {$ref: '#/components/schemas/Status'}, usage: {$ref: '#/components/schemas/Usage'}, starved: {type: boolean}}}
    Result: {type: object,
      description: "`exit_code` is -1 if the program did not exit by itself, and 127 with `exec_failed`. `message` is for a person, and its wording
        may change. `files` has an entry for each name in collect.",
      required: [status, exit_code, message, usage, stdout, stderr],
      properties: {network: {$ref: '#/components/schemas/NetworkReport'},
        status: {$ref: '#/components/schemas/Status'}, exit_code: {type: integer}, signal: {type: integer}, exec_failed: {type: boolean},
        message: {type: string}, usage: {$ref: '#/components/schemas/Usage'}, stdout: {$ref: '#/components/schemas/Output'},
        stderr: {$ref: '#/components/schemas/Output'}, files: {type: object, additionalProperties: {$ref: '#/components/schemas/Collected'}},
        image: {$ref: '#/components/schemas/ImageDigest'}}}
    Box: {type: object, required: [path], properties: {path: {type: string}, quota: {$ref: '#/components/schemas/BoxQuota'}}}
    BoxReply: {type: object, properties: {result: {$ref: '#/components/schemas/BoxResult'}, error: {$ref: '#/components/schemas/Error'}}}
    BoxResult: {type: object, required: [status, exit_code, message, usage, max_rss_bytes],
      properties: {status: {$ref: '#/components/schemas/Status'}, exit_code: {type: integer}, signal: {type: integer}, exec_failed: {type: boolean},
        message: {type: string}, setup_error: {type: string}, killed: {type: boolean}, oom_killed: {type: boolean}, over_quota: {type: boolean},
        usage: {$ref: '#/components/schemas/Usage'}, max_rss_bytes: {type: integer, format: int64, minimum: 0}}}
    PipelineResult: {type: object,
      description: "`order` lists the runs by index, from the first that ended. `deadlock` says that those left all waited to read from each other. A
        stream that went into a pipe is empty in `results`.",
      required: [results, order],
      properties: {results: {type: array, items: {$ref: '#/components/schemas/Result'}}, order: {type: array, items: {type: integer}},
        deadlock: {type: boolean}, recorded: {type: array, description: In the order of pipes, items: {$ref: '#/components/schemas/Output'}}}}
    Report: {type: object,
      description: "`state` is queued until it first gets a core, and `queue` is present until then. `verdict`, `score`, `groups`, `notes` and
        `limits` (with allowances) come when it is done. `message` explains a verdict that no single test does. `passed` of `total` tests
        were accepted so far. `compile` has the diagnostics, and `compile_cached` says that it is from an earlier, identical build.",
      required: [id, state, score, max_score, passed, total, language, tests, submitted_at],
      properties: {id: {type: string}, state: {$ref: '#/components/schemas/State'}, queue: {$ref: '#/components/schemas/QueuePlace'},
        verdict: {$ref: '#/components/schemas/Verdict'}, message: {type: string}, score: {type: number}, max_score: {type: number},
        unbounded: {type: boolean, description: The score has no maximum}, minimize: {type: boolean, description: A lower score is better},
        passed: {type: integer}, total: {type: integer}, language: {type: string}, limits: {$ref: '#/components/schemas/Limits'},
        compile: {$ref: '#/components/schemas/Result'}, compile_cached: {type: boolean},
        tests: {type: array, items: {$ref: '#/components/schemas/TestResult'}},
        groups: {type: array, items: {$ref: '#/components/schemas/GroupResult'}}, notes: {type: array, items: {$ref: '#/components/schemas/Note'}},
        submitted_at: {type: string, format: date-time}, started_at: {type: string, format: date-time},
        finished_at: {type: string, format: date-time},
        host: {type: string, description: Only from a fleet. The host that judges it},
        host_submission_id: {type: string, description: Only from a fleet. Its id on that host},
        image: {$ref: '#/components/schemas/ImageDigest'}}}
    QueuePlace: {type: object,
      description: "`position` counts from 1. `eta_ms` estimates the wait.",
      required: [position, eta_ms],
      properties: {position: {type: integer}, eta_ms: {type: number}}}
    TestResult: {type: object,
      description: "`credit` is from 0 to 1. `attempts` lists each run of a test that was rerun. `difference` is where a built-in checker first
        disagreed. `stdout` and `stderr` have the first 1 KiB if the test failed.",
      required: [name, verdict, credit, usage, message],
      properties: {name: {type: string}, group: {type: string}, verdict: {$ref: '#/components/schemas/Verdict'}, credit: {type: number},
        score: {type: number, description: Only of a test with points or a raw score},
        usage: {$ref: '#/components/schemas/Usage'}, message: {type: string}, exit_code: {type: integer}, signal: {type: integer},
        exec_failed: {type: boolean, description: Only of a single run}, attempts: {type: array, items: {$ref: '#/components/schemas/Attempt'}},
        difference: {$ref: '#/components/schemas/Difference'}, stdout: {$ref: '#/components/schemas/Output'},
        stderr: {$ref: '#/components/schemas/Output'}, transcript: {$ref: '#/components/schemas/Transcript'}}}
    Difference: {type: object, required: [line, token, expected, got],
      properties: {line: {type: integer}, token: {type: integer}, expected: {type: string}, got: {type: string}}}
    Transcript: {type: object, required: [entries, truncated],
      properties: {entries: {type: array, items: {$ref: '#/components/schemas/TranscriptEntry'}}, truncated: {type: boolean}}}
    TranscriptEntry: {type: object, required: [from, text],
      properties: {from: {$ref: '#/components/schemas/Speaker'}, text: {type: string}}}
    GroupResult: {type: object, required: [name, verdict, score, max_score],
      properties: {parent: {type: string}, unbounded: {type: boolean},
        name: {type: string}, verdict: {$ref: '#/components/schemas/Verdict'}, score: {type: number}, max_score: {type: number}}}
    Note: {type: object, required: [kind, message],
      properties: {kind: {$ref: '#/components/schemas/NoteKind'}, message: {type: string}}}
    Event: {type: object,
      description: "queued comes first, with `queue`, and again when the position changes; running at the start; compiled, with `compile`, if there
        was a build; test, with `test`, once for each test in order, skipped ones too; done last, with `report`.",
      required: [kind],
      properties: {kind: {$ref: '#/components/schemas/EventKind'}, queue: {$ref: '#/components/schemas/QueuePlace'},
        compile: {$ref: '#/components/schemas/Result'}, test: {$ref: '#/components/schemas/TestResult'},
        message: {type: string, description: Only from a fleet. Why no worker can judge it now},
        report: {$ref: '#/components/schemas/Report'}}}
    LanguageDefinition: {type: object, required: [id, toml], properties: {id: {type: string}, toml: {type: string}}}
    LanguageList: {type: object, required: [languages],
      properties: {languages: {type: array, items: {$ref: '#/components/schemas/Language'}}}}
    Language: {type: object, required: [id, name, extensions, available, time_factor],
      properties: {id: {type: string}, name: {type: string}, aliases: {type: array, items: {type: string}}, extensions: {type: array, items: {type: string}},
        available: {type: boolean}, version: {type: string}, reason: {type: string}, install: {type: string}, time_factor: {type: number},
        extra_time_ms: {type: number}, extra_memory_bytes: {type: integer, format: int64},
        image: {$ref: '#/components/schemas/ImageDigest'}}}
    HostStatus: {type: object,
      description: "`ready` is true until the daemon begins to stop. `cgroup` is v2 or v1. `enforced` is what the self-test saw at work. `seccomp`
        and `networks` are those that a request can name. `default_limits` leaves out those that follow from others.",
      required: [ready, version, kernel, cgroup, enforced, instruction_counter, seccomp, networks, cores, queue, memory, boxes, uids, workspaces, default_limits, max_limits, max_file_bytes],
      properties: {ready: {type: boolean}, version: {type: string}, kernel: {type: string}, cgroup: {type: string},
        enforced: {type: array, items: {type: string}}, seccomp: {type: array, items: {type: string}},
        instruction_counter: {$ref: '#/components/schemas/CounterStatus'}, networks: {type: array, items: {type: string}},
        cores: {$ref: '#/components/schemas/CoreStatus'}, queue: {$ref: '#/components/schemas/QueueStatus'},
        memory: {$ref: '#/components/schemas/MemoryStatus'}, boxes: {$ref: '#/components/schemas/BoxStatus'},
        workspaces: {$ref: '#/components/schemas/WorkspaceStatus'},
        warming: {type: integer, description: The warm caches that are still to be made or checked},
        uids: {$ref: '#/components/schemas/UIDRange'}, default_limits: {$ref: '#/components/schemas/Limits'},
        max_limits: {$ref: '#/components/schemas/Limits'}, max_file_bytes: {type: integer, format: int64}}}
    Network: {type: string, description: 'none, loopback or the name of an allowlist. A problem takes none, unix or loopback, which apply to each box of its solution'}
    NetworkReport: {type: object, required: [allowed, refused, sent_bytes, received_bytes, attempts],
      properties: {allowed: {type: integer}, refused: {type: integer}, sent_bytes: {type: integer, format: int64}, received_bytes: {type: integer, format: int64},
        attempts: {type: array, maxItems: 100, items: {$ref: '#/components/schemas/NetworkAttempt'}}}}
    NetworkAttempt: {type: object,
      description: "One destination and outcome. `reason` says why it was refused, or why an allowed connection failed or was cut.",
      required: [host, port, allowed, count],
      properties: {host: {type: string}, port: {type: integer}, address: {type: string}, allowed: {type: boolean}, reason: {type: string}, count: {type: integer}}}
    CounterStatus: {type: object, required: [available],
      properties: {available: {type: boolean}, reason: {type: string}}}
    CoreStatus: {type: object, required: [total, busy, each],
      properties: {total: {type: integer}, busy: {type: integer}, each: {type: array, items: {$ref: '#/components/schemas/CoreUse'}}}}
    CoreUse: {type: object, required: [cpu, busy],
      properties: {cpu: {type: integer}, busy: {type: boolean}, tenant: {type: string}, workspaces: {type: boolean}, held_ms: {type: number}}}
    QueueStatus: {type: object,
      description: "`waiting` counts runs and submissions that have not started. `tenants` has the 32 busiest, and `more_tenants` counts the rest.
        `batch_share` is the setting of that name.",
      required: [waiting, live, batch, tenants, more_tenants],
      properties: {waiting: {type: integer}, live: {type: integer}, batch: {type: integer}, batch_share: {type: number},
        tenants: {type: array, items: {$ref: '#/components/schemas/TenantLoad'}},
        more_tenants: {type: integer}}}
    TenantLoad: {type: object, required: [tenant, waiting, running],
      properties: {tenant: {type: string}, waiting: {type: integer}, running: {type: integer}}}
    MemoryStatus: {type: object,
      description: "`admitted_bytes` is what running work holds of the budget, without workspaces.",
      required: [budget_bytes, admitted_bytes],
      properties: {budget_bytes: {type: integer, format: int64}, admitted_bytes: {type: integer, format: int64}}}
    WorkspaceStatus: {type: object, required: [count, running, memory_bytes, max_memory_bytes, cpus],
      properties: {count: {type: integer}, memory_bytes: {type: integer, format: int64},
        running: {type: integer}, max_memory_bytes: {type: integer, format: int64}, cpus: {type: array, items: {type: integer}}}}
    UIDRange: {type: object, required: [first, count],
      properties: {first: {type: integer, format: int64}, count: {type: integer, format: int64}}}
    BoxStatus: {type: object,
      description: "`ready` boxes are built ahead, and `active` ones in use or being torn down. `dying_cgroups` are removed but not yet freed.",
      required: [ready, active, leased_uids, dying_cgroups],
      properties: {ready: {type: integer}, active: {type: integer}, leased_uids: {type: integer}, dying_cgroups: {type: integer}}}
    SubmissionList: {type: object, required: [submissions],
      properties: {submissions: {type: array, items: {$ref: '#/components/schemas/Summary'}}, next_cursor: {type: string}}}
    Summary: {type: object, required: [id, tenant, priority, language, state, score, max_score, passed, total, submitted_at],
      properties: {replay_of: {type: string}, replay_kind: {$ref: '#/components/schemas/ReplayKind'},
        rejudged_as: {type: string, description: The rejudging that holds its latest result}, problem: {type: string, description: The problem's name},
        labels: {type: object, additionalProperties: {type: string}}, jury: {type: boolean}, private: {type: boolean},
        id: {type: string}, tenant: {type: string}, priority: {$ref: '#/components/schemas/Priority'}, language: {type: string},
        state: {$ref: '#/components/schemas/State'}, verdict: {$ref: '#/components/schemas/Verdict'}, score: {type: number},
        max_score: {type: number}, passed: {type: integer}, total: {type: integer}, submitted_at: {type: string, format: date-time},
        finished_at: {type: string, format: date-time}, unbounded: {type: boolean}, minimize: {type: boolean}}}
    Backup: {type: object, required: [taken_at, files, images, lost_files],
      description: "All that was acknowledged before `taken_at` is in it, but for `lost_files`, which the daemon found damaged or gone.",
      properties: {taken_at: {type: string, format: date-time}, files: {type: integer}, images: {type: integer}, lost_files: {type: integer}}}
    Erased: {type: object, required: [submissions, files, builds],
      properties: {submissions: {type: integer}, files: {type: integer}, builds: {type: integer}, workspaces: {type: integer}}}
    Record: {type: object,
      description: "`caller` opened the connection. Each program's files are given as hashes by name; those of hidden tests are sealed,
        as are those of `sources` for all but root, an admin and the owner.
        `problem_hash` is equal for submissions that sent the same problem in the same form. `limits` are as asked for. `environment`
        comes when it is done.",
      required: [id, tenant, priority, caller, problem_hash, sources, tests, report],
      properties: {replay_of: {type: string}, replay_kind: {$ref: '#/components/schemas/ReplayKind'},
        rejudged_as: {type: string, description: The rejudging that holds its latest result}, problem: {type: string, description: The problem's name},
        labels: {type: object, additionalProperties: {type: string}}, jury: {type: boolean}, private: {type: boolean},
        id: {type: string}, tenant: {type: string}, priority: {$ref: '#/components/schemas/Priority'}, idempotency_key: {type: string},
        caller: {$ref: '#/components/schemas/Caller'}, problem_hash: {$ref: '#/components/schemas/Digest'},
        sources: {type: object, additionalProperties: {$ref: '#/components/schemas/Digest'}},
        grader: {type: object, additionalProperties: {$ref: '#/components/schemas/Digest'}}, unit_tests: {$ref: '#/components/schemas/Digest'},
        checker_kind: {$ref: '#/components/schemas/CheckerKind'}, scorer: {type: object, additionalProperties: {$ref: '#/components/schemas/Digest'}},
        checker: {type: object, additionalProperties: {$ref: '#/components/schemas/Digest'}},
        interactor: {type: object, additionalProperties: {$ref: '#/components/schemas/Digest'}},
        tests: {type: array, items: {$ref: '#/components/schemas/TestRecord'}}, limits: {$ref: '#/components/schemas/Limits'},
        environment: {$ref: '#/components/schemas/Environment'}, report: {$ref: '#/components/schemas/Report'}}}
    ReplayKind: {type: string, enum: [replay, rejudge, bundle]}
    ReplayRequest: {type: object,
      description: "`problem` makes it a rejudging, which `against_latest` compares with the submission's latest result. `show_secret` makes hidden
        tests visible and the replay private. Only root, an admin and the owner may send these.",
      properties: {problem: {$ref: '#/components/schemas/Problem'}, against_latest: {type: boolean}, show_secret: {type: boolean},
        priority: {$ref: '#/components/schemas/Priority'}}}
    Original: {type: object, required: [id, kind, verdict, score, environment, tests],
      properties: {id: {type: string},
        kind: {$ref: '#/components/schemas/ReplayKind'},
        rejudging: {type: string, description: The earlier rejudging whose results these are},
        owner: {type: integer, format: int64},
        verdict: {$ref: '#/components/schemas/Verdict'},
        score: {type: number},
        limits: {$ref: '#/components/schemas/Limits'},
        environment: {$ref: '#/components/schemas/Environment'},
        tests: {type: array, items: {$ref: '#/components/schemas/TestOutcome'}}}}
    TestOutcome: {type: object, required: [name, verdict, credit, usage],
      properties: {name: {type: string},
        verdict: {$ref: '#/components/schemas/Verdict'},
        credit: {type: number},
        usage: {$ref: '#/components/schemas/Usage'}}}
    Comparison: {type: object, required: [kind, original, replay, agree, tests, changes],
      properties: {kind: {$ref: '#/components/schemas/ReplayKind'}, tenant: {type: string},
        original: {$ref: '#/components/schemas/Judging'},
        replay: {$ref: '#/components/schemas/Judging'},
        agree: {type: boolean},
        tests: {type: array, items: {$ref: '#/components/schemas/TestComparison'}},
        changes: {type: array, items: {$ref: '#/components/schemas/Change'}}}}
    Judging: {type: object, required: [id, verdict, score],
      properties: {id: {type: string}, rejudging: {type: string, description: The earlier rejudging whose result this is},
        verdict: {$ref: '#/components/schemas/Verdict'},
        score: {type: number},
        message: {type: string}}}
    TestComparison: {type: object, required: [name, verdict_changed, credit_changed],
      properties: {name: {type: string},
        original: {$ref: '#/components/schemas/TestOutcome'},
        replay: {$ref: '#/components/schemas/TestOutcome'},
        verdict_changed: {type: boolean},
        credit_changed: {type: boolean}}}
    Change: {type: object, required: [what, original, replay],
      properties: {what: {type: string},
        original: {type: string},
        replay: {type: string}}}
    Caller: {type: object, required: [uid, pid],
      properties: {uid: {type: integer, format: int64}, pid: {type: integer}}}
    TestRecord: {type: object, required: [name],
      properties: {name: {type: string}, hidden: {type: boolean}, input: {$ref: '#/components/schemas/Digest'}, answer: {$ref: '#/components/schemas/Digest'},
        files: {type: object, additionalProperties: {$ref: '#/components/schemas/Digest'}}}}
    Environment: {type: object, required: [host, kernel, daemon_version],
      properties: {seccomp_hash: {$ref: '#/components/schemas/Digest'}, base_limits: {$ref: '#/components/schemas/Limits'},
        host: {type: string}, kernel: {type: string}, daemon_version: {type: string}, seccomp: {type: string},
        toolchains: {type: array, items: {$ref: '#/components/schemas/Toolchain'}}}}
    DefinitionSource: {type: string, enum: [host, image]}
    Toolchain: {type: object,
      description: "`role` is solution, checker, interactor or scorer. `identity` changes with the definition and the installed programs. On the host's root,
        `binary_hash` is the SHA-256 of the tool, or of several tools' raw hashes in the order of their names. In an image, `definition`
        says whose definition of the language was used. All but the solution have `limits` and `base_limits`, with and without allowances.",
      required: [role, language, version, identity],
      properties: {role: {type: string}, language: {type: string}, version: {type: string}, identity: {type: string},
        image: {$ref: '#/components/schemas/ImageDigest'}, binary_hash: {$ref: '#/components/schemas/Digest'},
        definition: {$ref: '#/components/schemas/DefinitionSource'},
        limits: {$ref: '#/components/schemas/Limits'}, base_limits: {$ref: '#/components/schemas/Limits'}}}

    # Workspaces
    WorkspaceSpec: {type: object,
      description: "`root` runs commands as root of the workspace's user namespace, not as UID 1000. `network` is loopback when absent. `env` applies
        to every command. `tenant` is the quota that it counts against, whoever uses that name. `name` can stand for the id in its owner's
        requests. `labels` are bounded as a submission's. `boot` starts the image's systemd as PID 1, and implies `root`.",
      additionalProperties: false,
      properties: {name: {type: string, maxLength: 64}, labels: {type: object, maxProperties: 16, additionalProperties: {type: string}},
        boot: {type: boolean}, image: {type: string, description: A tag or a digest}, root: {type: boolean}, seccomp: {type: string},
        network: {$ref: '#/components/schemas/Network'}, env: {type: object, additionalProperties: {type: string}},
        limits: {$ref: '#/components/schemas/WorkspaceLimits'}, tenant: {type: string, maxLength: 128}}}
    WorkspaceLimits: {type: object, description: Absent or 0 means the default, additionalProperties: false,
      properties: {memory_bytes: {type: integer, format: int64, minimum: 0}, disk_bytes: {type: integer, format: int64, minimum: 0},
        inodes: {type: integer, minimum: 0}, processes: {type: integer, minimum: 0},
        lifetime_ms: {type: number, minimum: 0}, idle_ms: {type: number, minimum: 0}, stop_after_ms: {type: number, minimum: 0},
        cpu_weight: {type: integer, minimum: 0}, cpu_percent: {type: integer, minimum: 0}}}
    WorkspaceFork: {type: object, additionalProperties: false,
      description: "What is absent is inherited, but for `name`. `labels` add to the source's. The fork of a stopped workspace is always `stopped`.",
      properties: {name: {type: string, maxLength: 64}, labels: {type: object, maxProperties: 16, additionalProperties: {type: string}},
        stopped: {type: boolean}, network: {$ref: '#/components/schemas/Network'},
        limits: {$ref: '#/components/schemas/WorkspaceLimits'}, tenant: {type: string, maxLength: 128}}}
    WorkspaceCommit: {type: object, additionalProperties: false, properties: {tags: {type: array, items: {type: string}}}}
    WorkspaceState: {type: string, enum: [running, stopped]}
    Workspace: {type: object,
      description: "`parent` is what it was forked from. A stopped one has only its files, and the next command starts it. `started_at` is its last start or reboot.
        `expires_at` is when it will be deleted unless it is used before. `usage.commands` counts commands and copies under way.",
      required: [id, state, owner_uid, root, network, limits, usage, created_at, expires_at],
      properties: {id: {type: string}, state: {$ref: '#/components/schemas/WorkspaceState'}, owner_uid: {type: integer, format: int64},
        parent: {type: string}, tenant: {type: string}, image: {$ref: '#/components/schemas/ImageDigest'}, root: {type: boolean},
        network: {$ref: '#/components/schemas/Network'}, seccomp: {type: string}, limits: {$ref: '#/components/schemas/WorkspaceLimits'},
        usage: {$ref: '#/components/schemas/WorkspaceUsage'}, traffic: {$ref: '#/components/schemas/NetworkReport'},
        created_at: {type: string, format: date-time}, expires_at: {type: string, format: date-time}, started_at: {type: string, format: date-time},
        name: {type: string}, labels: {type: object, additionalProperties: {type: string}}, boot: {type: boolean}}}
    WorkspaceUsage: {type: object, required: [cpu_ms, memory_bytes, disk_bytes, inodes, processes, commands],
      properties: {cpu_ms: {type: number}, memory_bytes: {type: integer, format: int64}, disk_bytes: {type: integer, format: int64},
        inodes: {type: integer}, processes: {type: integer}, commands: {type: integer}}}
    WorkspaceList: {type: object, required: [workspaces],
      properties: {workspaces: {type: array, items: {$ref: '#/components/schemas/Workspace'}}}}
    Command: {type: object,
      description: "`argv` may be absent with `terminal`, for a shell. `dir` is relative to /box. `timeout_ms` kills the process group, with the
        status wall_limit. `stdin` is inline and only without streaming; `terminal` only with it.",
      additionalProperties: false,
      properties: {argv: {type: array, items: {type: string}}, env: {type: object, additionalProperties: {type: string}}, dir: {type: string},
        terminal: {$ref: '#/components/schemas/TerminalSize'}, stdin: {$ref: '#/components/schemas/Source'}, timeout_ms: {type: number, minimum: 0}}}
    TerminalSize: {type: object, additionalProperties: false,
      properties: {rows: {type: integer, minimum: 0, maximum: 65535}, columns: {type: integer, minimum: 0, maximum: 65535}}}
    TerminalSpec: {type: object,
      description: "`argv`, `env`, `dir` and `timeout_ms` are as in a Command. `size` defaults to 24 rows and 80 columns. A `name` that is running
        gives 409, or with `reuse` that terminal, to which only `record` then applies.",
      additionalProperties: false,
      properties: {name: {type: string, pattern: '^([0-9A-Za-z][0-9A-Za-z_.-]{0,63})?$'}, reuse: {type: boolean},
        argv: {type: array, items: {type: string}}, env: {type: object, additionalProperties: {type: string}}, dir: {type: string},
        timeout_ms: {type: number, minimum: 0}, size: {$ref: '#/components/schemas/TerminalSize'}, record: {type: boolean}}}
    TerminalState: {type: string, enum: [running, ended]}
    Terminal: {type: object, description: "One that has ended has a `result`, unless the daemon crashed.",
      required: [id, state, size, viewers, created_at],
      properties: {id: {type: string}, name: {type: string}, state: {$ref: '#/components/schemas/TerminalState'},
        size: {$ref: '#/components/schemas/TerminalSize'}, viewers: {type: integer}, created_at: {type: string, format: date-time},
        recording: {$ref: '#/components/schemas/Recording'}, result: {$ref: '#/components/schemas/CommandResult'}}}
    Recording: {type: object, description: "`stopped` says why it stopped before its terminal did.", required: [size_bytes],
      properties: {size_bytes: {type: integer, format: int64}, stopped: {type: string}}}
    TerminalList: {type: object, required: [terminals],
      properties: {terminals: {type: array, items: {$ref: '#/components/schemas/Terminal'}}}}
    CommandResult: {type: object,
      description: "Sent when the main process has ended. The status is cancelled if the workspace was stopped or deleted first.",
      required: [status, exit_code, message, wall_ms],
      properties: {status: {$ref: '#/components/schemas/Status'}, exit_code: {type: integer}, signal: {type: integer}, exec_failed: {type: boolean},
        message: {type: string}, wall_ms: {type: number}, stdout: {$ref: '#/components/schemas/Output'}, stderr: {$ref: '#/components/schemas/Output'},
        traffic: {$ref: '#/components/schemas/NetworkReport'}}}
