-- A pattern for the words after which a name is that of an object, and not a value.
CREATE FUNCTION object_words() RETURNS STRING
RETURN r'tables?|views?|columns?|fields?|relation|object|schema|catalog|database|constraint|index|sequence|trigger|procedure|function|identifier'
  || r'|expectation|flow|dataset|activity|pipeline|notebook|task|source|sink|linked service|runtime|warehouse|stage|role|cluster'
  || r'|file|filesystem|folder|directory|path|container|bucket|sheet|worksheet|server|host|module|attribute|property|parameter|codec|data type|to type|with name|cannot resolve'
  || r'|secretName|columnName|tableName|folderPath|fileName|permission'
  || r'|tabelle|spalte|objekt|datei|datenbank|einschränkung|(?:unique|check|not-null|fremdschlüssel|key)-(?:constraint|einschränkung)'
  || r'|colonne|objet|fichier|contrainte(?: unique| de clé étrangère)?|tabla|columna|objeto|archivo|relación|restricción(?: de unicidad)?'
  || r'|tabella|colonna|oggetto|vincolo(?: univoco)?|tabela|coluna|arquivo|restrição(?: de unicidade)?|tabel|kolom|bestand'
  || r'|таблиц[аеуы]|столб(?:ец|це|ца)|ограничение(?: уникальности)?|表|列|テーブル|对象|オブジェクト|约束|制約'
