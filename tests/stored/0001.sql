-- A chat as format 0001 stored it. Never change this file.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE chats (
	id TEXT NOT NULL,
	title TEXT NOT NULL,
	scene JSON NOT NULL,
	head_id INTEGER,
	muted JSON NOT NULL,
	absent JSON NOT NULL,
	afresh BOOLEAN NOT NULL,
	updated FLOAT NOT NULL,
	visitor TEXT NOT NULL,
	origin JSON,
	PRIMARY KEY (id)
);
INSERT INTO "chats" VALUES('stored','Untitled scene','{"title": "Untitled scene", "premise": "", "style": "roleplay", "order": "manual", "mind": "full", "words": null, "steer": true, "player": {"name": "Jo", "description": "", "portrait": ""}, "cast": [{"name": "Mara", "role": "innkeeper", "appearance": "", "aliases": [], "personality": "Warm.", "background": "", "secret": "She put out the light.", "aim": "", "stance": "", "speech_pattern": "", "minds": {"imagine": {"style": "", "focus": "", "avoid": []}, "rational": {"style": "", "focus": "", "avoid": []}, "emotional": {"style": "", "focus": "", "avoid": []}, "finalize": {"style": "", "focus": "", "avoid": []}}, "scenario": "", "examples": "", "system_prompt": "", "last_instruction": "", "reminder": "", "nickname": "", "greetings": [], "group_greetings": [], "lore": [], "model": "", "voice": "", "temperature": 0.7, "emotional": 50, "rational": 50, "talkativeness": 0.5, "colour": "", "portrait": ""}, {"name": "Osric", "role": "officer", "appearance": "", "aliases": [], "personality": "Dry.", "background": "", "secret": "He slept on watch.", "aim": "", "stance": "", "speech_pattern": "", "minds": {"imagine": {"style": "", "focus": "", "avoid": []}, "rational": {"style": "", "focus": "", "avoid": []}, "emotional": {"style": "", "focus": "", "avoid": []}, "finalize": {"style": "", "focus": "", "avoid": []}}, "scenario": "", "examples": "", "system_prompt": "", "last_instruction": "", "reminder": "", "nickname": "", "greetings": [], "group_greetings": [], "lore": [], "model": "", "voice": "", "temperature": 0.7, "emotional": 50, "rational": 50, "talkativeness": 0.5, "colour": "", "portrait": ""}], "muted": [], "opening": [], "lore": [], "lore_rules": {"scan_depth": 2, "budget": 0.25, "recursion": true, "whole_words": true, "case_sensitive": false, "search_names": true}}',4,'[]','[]',0,1.79907154933993625647e+09,'',NULL);
CREATE TABLE lines (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	parent_id INTEGER,
	chat_id TEXT NOT NULL,
	speaker TEXT NOT NULL,
	kind TEXT NOT NULL,
	text TEXT NOT NULL,
	status TEXT NOT NULL,
	witnesses TEXT NOT NULL,
	whisper BOOLEAN NOT NULL,
	created FLOAT NOT NULL,
	thoughts JSON,
	provenance JSON,
	origin JSON,
	FOREIGN KEY(chat_id) REFERENCES chats (id) ON DELETE CASCADE
);
INSERT INTO "lines" VALUES(1,NULL,'stored','Jo','player','My name is Jo, 你好.','complete','Mara
Osric',0,1.7990715472648015022e+09,'{}','[]','null');
INSERT INTO "lines" VALUES(2,1,'stored','Mara','character','First take.','complete','Mara
Osric',0,1.79907154923306369779e+09,'{"emotional": "Mood: wary", "imagine": "A harpoon hangs over the bar.", "rational": "Hm."}','[{"node": "emotional", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 290, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.012, "seconds": 0.013, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "f65f0806e9d04d7d"]}, {"node": "imagine", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 279, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.011, "seconds": 0.013, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "51c9e0d5eace0b32"]}, {"node": "rational", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 276, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.009, "seconds": 0.01, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "a003edbdc1f971ac"]}, {"node": "finalize", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 295, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.01, "seconds": 0.01, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "4b47e0c82c4c6f39", "4e12a114a204eca9"]}]','null');
INSERT INTO "lines" VALUES(3,1,'stored','Mara','character','Second take.','complete','Mara
Osric',0,1.79907154933147501942e+09,'{"emotional": "Mood: wary", "imagine": "A harpoon hangs over the bar.", "rational": "Hm."}','[{"node": "emotional", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 290, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.007, "seconds": 0.008, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "f65f0806e9d04d7d"]}, {"node": "imagine", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 279, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.008, "seconds": 0.008, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "51c9e0d5eace0b32"]}, {"node": "rational", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 276, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.015, "seconds": 0.015, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "a003edbdc1f971ac"]}, {"node": "finalize", "model": "openai:mock", "response_id": "response-1", "prompt_estimate": 295, "prompt_tokens": 100, "cached_tokens": null, "output_tokens": 7, "first_token_seconds": 0.032, "seconds": 0.032, "finish": "stop", "prompt": ["cdcb9e1b59b1f115", "4c6ac5bb7f47fb8e", "d0208906bcca99f2", "4b47e0c82c4c6f39", "4e12a114a204eca9"]}]','null');
INSERT INTO "lines" VALUES(4,3,'stored','Jo','player','Psst.','complete','Osric',1,1.79907154934021139142e+09,'{}','[]','null');
CREATE TABLE notes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	chat_id TEXT NOT NULL,
	line_id INTEGER NOT NULL,
	owner TEXT NOT NULL,
	kind TEXT NOT NULL,
	about TEXT NOT NULL,
	text TEXT NOT NULL,
	pinned BOOLEAN NOT NULL,
	live BOOLEAN NOT NULL,
	FOREIGN KEY(chat_id) REFERENCES chats (id) ON DELETE CASCADE
);
INSERT INTO "notes" VALUES(1,'stored',1,'Mara','memory','jo','My name is Jo, 你好.',0,1);
INSERT INTO "notes" VALUES(2,'stored',1,'Osric','memory','jo','My name is Jo, 你好.',0,1);
INSERT INTO "notes" VALUES(3,'stored',2,'Mara','feelings','','{"mood":"wary","attitudes":{},"aim":""}',0,0);
INSERT INTO "notes" VALUES(4,'stored',2,'Mara','imagined','','A harpoon hangs over the bar.',0,0);
INSERT INTO "notes" VALUES(5,'stored',3,'Mara','feelings','','{"mood":"wary","attitudes":{},"aim":""}',0,1);
INSERT INTO "notes" VALUES(6,'stored',3,'Mara','imagined','','A harpoon hangs over the bar.',0,1);
CREATE TABLE passages (
	chat_id TEXT NOT NULL,
	digest TEXT NOT NULL,
	previous TEXT NOT NULL,
	text TEXT NOT NULL,
	PRIMARY KEY (chat_id, digest),
	FOREIGN KEY(chat_id) REFERENCES chats (id) ON DELETE CASCADE
);
INSERT INTO "passages" VALUES('stored','cdcb9e1b59b1f115','','You play one character in a group role-play. Write what they say, with any brief action between *asterisks*.
Carry on from the last line, without greeting again or repeating anyone. Never write another person''s words or actions. Hold your own views, even if others disagree. Your card and what was said outrank your thoughts. If Jo is quiet or withdrawn, be gentle and do not push.

People:
- Mara, innkeeper.
- Osric, officer.
- Jo, played by the user.');
INSERT INTO "passages" VALUES('stored','a003edbdc1f971ac','','Pause the story. What does Mara want to do about "My name is Jo, 你好."? Begin "Mara wants to".');
INSERT INTO "passages" VALUES('stored','4c6ac5bb7f47fb8e','','You are Mara, innkeeper.
Personality: Warm.
Secret, which you guard: She put out the light.');
INSERT INTO "passages" VALUES('stored','4e12a114a204eca9','','Unspoken thoughts:
- Mood: wary
- Hm.

Reply as Mara, in the first person, in under 100 words.');
INSERT INTO "passages" VALUES('stored','f65f0806e9d04d7d','','Note Mara''s feelings on hearing "My name is Jo, 你好.", in this form.
Mood: (one English word)
Toward Jo: (one English word)');
INSERT INTO "passages" VALUES('stored','d0208906bcca99f2','','The last line:
Jo: My name is Jo, 你好.');
INSERT INTO "passages" VALUES('stored','4b47e0c82c4c6f39','','Just now:
A harpoon hangs over the bar.');
INSERT INTO "passages" VALUES('stored','51c9e0d5eace0b32','','In one short sentence, describe one new thing: a small detail of Mara''s clothes, tools or hands. No speech.');
CREATE TABLE spending (
	day INTEGER NOT NULL,
	item TEXT NOT NULL,
	amount BIGINT NOT NULL,
	PRIMARY KEY (day, item)
);
CREATE TABLE visitors (
	id TEXT NOT NULL,
	seen FLOAT NOT NULL,
	played BOOLEAN NOT NULL,
	PRIMARY KEY (id)
);
CREATE INDEX chats_of_visitor ON chats (visitor, updated);
CREATE INDEX lines_of_chat ON lines (chat_id, id);
CREATE INDEX notes_of_owner ON notes (chat_id, owner, kind, line_id);
CREATE INDEX notes_about_player ON notes (about, owner);
CREATE INDEX notes_of_line ON notes (line_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('lines',4);
INSERT INTO "sqlite_sequence" VALUES('notes',6);
COMMIT;
